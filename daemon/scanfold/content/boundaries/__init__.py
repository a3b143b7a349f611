"""Where one document ends and the next begins, judged by the words and their places."""
