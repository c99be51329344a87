import bz2, gzip, os, shutil, tarfile, zipfile

os.makedirs("in/deep")
with open("in/deep/a.txt", "w") as file:
    file.write("text")
for form in ("zip", "tar", "gztar", "bztar"):
    shutil.unpack_archive(shutil.make_archive("packed", form, "in"), f"out-{form}")
    print(form, open(f"out-{form}/deep/a.txt").read())
print(zipfile.ZipFile("packed.zip").testzip(), len(tarfile.open("packed.tar").getnames()))
for module in (gzip, bz2):
    with module.open("one", "wt") as file:
        file.write("squeezed")
    print(module.open("one", "rt").read())
