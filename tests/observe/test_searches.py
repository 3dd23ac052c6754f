from witness.git.repository import Repository
from witness.git.trees import Tree
from witness.observe.cache.searches import search_again


def test_a_later_search_reads_only_what_changed_and_finds_the_same(empty, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(empty.home))
    read = []

    def find(tree):
        read.append(sorted(tree.entries))
        return tree.search(["needle"])

    def search(files):
        empty.stage(files)
        return search_again(Tree(Repository.discover(empty.root), empty.git("write-tree")), "needles", find)

    assert search({"a": "needle", "b/c": "needle", "b/d": "hay", "e": "needle"}) == ["a", "b/c", "e"]
    assert search({"a": None, "b/c": "hay", "b/d": "needle"}) == ["b/d", "e"]
    assert search({"e": None}) == ["b/d"]
    assert read == [["a", "b/c", "b/d", "e"], ["b/c", "b/d"]]

    empty.git("prune")
    assert search({"f": "needle"}) == ["b/d", "f"]
    assert read[-1] == ["b/c", "b/d", "f"]
