# Every key is optional, and shown here with its default. Use it with: scanfold run --config FILE
# Relative paths count from this file's folder; those under `folders` count from the root.

root: scans                 # ROOT on the command line overrules it; unset, it is ./scans

folders:
  inbox: inbox              # what scanners write
  text: text                # born-digital PDFs, byte for byte
  processed: processed      # scanned and mixed files, searchable
  originals: originals      # the untouched bytes of each file that was changed
  failed: failed            # what could not be processed, byte for byte
  to_check: to-check        # a note for each file to look at; unset, it lies beside failed
  desk: desk                # Open.html, which opens the desk; unset, it lies beside failed
  state: .scanfold          # work in progress; it may hold the only copy of a scan

workers: null               # one a core, but fewer on a machine with under 1 GB for each
passwords_file: null        # UTF-8, one password a line; read anew for each locked file
language: en                # of the notes in to-check/, and of the desk if it does not speak
                            #   the browser's: en, de, zh, ja or ko

intake:
  settle_seconds: 3         # a complete file is delivered once it has not changed for so long
  linger_seconds: 300       # a delivered file leaves the inbox after so long
  give_up_seconds: 600      # an incomplete file goes to failed/ after so long

classify:
  method: auto              # or text-area, ocr-ratio, chars-and-images, min-chars
  hybrid_words: 30          # auto: so many words in a text page's pictures send it to OCR
  text_area: 0.05           # text-area: scanned if text blocks cover less of the document
  ocr_ratio_pages: 10       # ocr-ratio: the number of pages that are compared
  ocr_ratio_low: 0.5        # ocr-ratio: scanned if it has less text than this times what OCR finds
  ocr_ratio_high: 2         # ocr-ratio: or more than this times
  chars_and_images_chars: 20    # chars-and-images: scanned with fewer characters
  chars_and_images_cover: 0.5   #   and at least this share under images
  min_chars: 15             # min-chars: scanned with fewer characters

ocr:
  engine: scanfold          # or tesseract, OCRmyPDF's stock engine, or one from a plugin
  languages: []             # Tesseract's codes, such as [kor, eng]; empty chooses page by page
  plugins: []               # OCRmyPDF plugins, as dotted modules or absolute paths
  turn_pages: true          # set /Rotate on sideways and upside-down scans

pages:
  separators: [SCANFOLD]    # the codes that mark a separator sheet; add PATCHT for Patch T sheets
  split_by_content: false   # start a new document wherever one begins, with no sheet
  split_every: null         # start a new document every so many pages
  drop_blank: false
  collate: false            # two files in a folder are a stack's fronts, then its backs in reverse
  collate_seconds: 1800     # how long fronts wait for their backs

output:
  name: "{name}"            # in quotes, such as "{date:%Y}/{date} {sender} {number}";
                            #   there are also {total}, {type} and {scanned}
  text_file: false          # write X.txt beside each delivery, unless it is encrypted
  pdfa: false               # deliver PDF/A-2b to processed/; this rewrites the file
  keep_originals_days: null # for ever
  access: source            # only those who could read a source can read its delivery; or folder

senders: {}                 # such as {Harbour Paper: [harbour-paper.example, GB123456789]}
own_names: []               # the office's own names and numbers, which are never the sender,
                            #   such as ["Birch, Oak & Co", DE987654321]

search:
  enabled: true             # keep the index for `scanfold find`

limits:
  file_mb: 2048
  pages: 5000
  page_seconds: 180
  worker_memory_mb: 2048

notify:                     # needs the extra: pip install '.[notify]'
  urls: []                  # Apprise URLs, such as mailto://user:password@example.com
  statuses: [failed, review]
  interval_seconds: 900     # at most one notice in this time; the rest wait for a digest

after_delivery:
  command: []               # such as [/usr/local/bin/file-away, "{file}", "{status}"]; no shell
  timeout_seconds: 60

cluster:                    # needs the extra: pip install '.[cluster]'
  address: null             # of a Dask scheduler, such as tls://192.0.2.10:8786
  certificates: null        # the folder from `scanfold cluster certificates`, as an absolute path

desk:
  enabled: true
  listen: 127.0.0.1:0       # 0 is any free port
  url: null                 # how colleagues reach it; other machines need this and a fixed port
  certificate: null         # with key: serve HTTPS. Both are PEM files.
  key: null

metrics:
  enabled: false
  address: 127.0.0.1
  port: 9742

profiles: {}                # by sub-folder of the inbox, such as {post: {pages: {drop_blank: true}}}
