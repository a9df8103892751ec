"""How scripts/bundle.py puts two processors' wheels into one folder."""

import pytest

from scripts.bundle import merge


def merged(tmp_path, name):
    """Merges two wheels whose files of this name differ."""
    for machine in ("aarch64", "x86_64"):
        files = {name: machine, "lib/__init__.py": "", "lib-1.dist-info/WHEEL": machine}
        for path, text in files.items():
            (tmp_path / machine / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / machine / path).write_text(text)
        merge(tmp_path / machine, tmp_path / "bundle", machine)
    return {path.name: path.read_text() for path in (tmp_path / "bundle" / "lib").iterdir()}


def test_a_module_of_the_stable_abi_is_kept_for_each_processor(tmp_path):
    assert merged(tmp_path, "lib/_fast.abi3.so") == {
        "__init__.py": "",
        "_fast.cpython-313-aarch64-linux-gnu.so": "aarch64",
        "_fast.cpython-313-x86_64-linux-gnu.so": "x86_64",
    }


@pytest.mark.parametrize(
    "name", ["lib/_fast.so", "lib.libs/libssl.so.3", "lib/program", "lib/x.py"]
)
def test_the_build_fails_if_two_wheels_put_different_bytes_at_one_path(tmp_path, name):
    with pytest.raises(SystemExit, match=name):
        merged(tmp_path, name)
