import fileinput, logging, logging.handlers, mmap, os, tempfile

with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as nameless:
    nameless.write(b"x")
    print(os.listdir(folder))
with tempfile.NamedTemporaryFile("w", delete=False) as named:
    named.write("old\n")
for line in fileinput.input(named.name, inplace=True):
    print(line.replace("old", "new"), end="")
with open(named.name, "r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
    mapped[:1] = b"N"
    mapped.flush()
    print(mapped[:3])
handler = logging.handlers.RotatingFileHandler("log", maxBytes=9, backupCount=1)
logging.basicConfig(handlers=[handler])
for _ in range(3):
    logging.error("boom")
print(os.path.exists("log.1"), len([open("log") for _ in range(400)]))
