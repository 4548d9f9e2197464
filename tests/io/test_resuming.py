"""The rule by which every command resumes."""

import pytest
from filelock import FileLock

from spacy_nested.io.output import write_file
from spacy_nested.io.resuming import ResumeError, checksum, checksum_files, claiming

from ..kills import after_each_kill, read_state


def run(folder, texts=("a",), size=1, stop=False, **options):
    record = {"texts": checksum(texts), "size": size}
    with claiming(folder, record, work=[folder / "work"], **options) as has_work:
        write_file(folder / "work", "done")
        if stop:
            raise KeyboardInterrupt
    return has_work


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"resume": False}, "already holds a run"),
        ({"resume": True, "texts": ["b"]}, "began with other texts"),
        ({"resume": True, "size": 2}, "size = 1, and now it is 2"),
    ],
)
def test_a_refused_run_changes_nothing(tmp_path, options, message):
    assert not run(tmp_path, resume=False)
    before = read_state(tmp_path)
    with pytest.raises(ResumeError, match=message):
        run(tmp_path, **options)
    assert read_state(tmp_path) == before and run(tmp_path, resume=True)


def test_a_folder_of_the_user_or_of_another_process_is_refused(tmp_path):
    with FileLock(tmp_path / ".lock"), pytest.raises(ResumeError, match="Another process"):
        run(tmp_path, resume=True)
    (tmp_path / "work").write_text("mine")
    with pytest.raises(ResumeError, match="would replace"):
        run(tmp_path, resume=True)


def test_a_temporary_folder_stays_only_while_it_has_unfinished_work(tmp_path):
    folder = tmp_path / "run"
    with pytest.raises(KeyboardInterrupt):
        run(folder, resume=False, temporary=True, stop=True)
    with pytest.raises(ResumeError):
        run(folder, size=2, resume=True, temporary=True)
    assert (folder / "work").exists()
    assert not run(folder, size=2, resume=False, temporary=True) and not folder.exists()
    for _ in after_each_kill(lambda: run(folder, resume=False, temporary=True), tmp_path):
        run(folder, resume=True, temporary=True)
        assert not folder.exists()


def test_checksums_follow_content_and_not_place(tmp_path):
    for name, text in (("a", "x"), ("b", "x"), ("c", "y")):
        write_file(tmp_path / name / "file", text)
    a, b, c = (checksum_files([tmp_path / name]) for name in "abc")
    assert a == b != c and checksum([b"ab", b"c"]) != checksum([b"a", b"bc"])
