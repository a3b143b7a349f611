from scanfold.cli import main

main()
