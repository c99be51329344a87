import configparser, csv, dbm, json, pickle, shelve

with shelve.open("shelf") as shelf:
    shelf["a"] = [1]
with shelve.open("shelf") as shelf:
    print(shelf["a"])
with dbm.open("pairs", "c") as pairs:
    pairs["k"] = "v"


class Pet:
    name = "Rex"


with open("pet.pickle", "wb") as file:
    pickle.dump(Pet(), file)
print(pickle.load(open("pet.pickle", "rb")).name)
with open("rows.csv", "w", newline="", encoding="utf-8") as file:
    csv.writer(file).writerow(["é", 2])
print(list(csv.reader(open("rows.csv", encoding="utf-8"))), json.dumps("é"), configparser.ConfigParser().read("no.ini"))
