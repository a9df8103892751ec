"""Writes folders of users' files, and reads them back."""

import stat

# The least that git takes for a repository, for `write`.
REPOSITORY = {
    ".git/HEAD": "ref: refs/heads/main\n",
    ".git/objects/.keep": "",
    ".git/refs/.keep": "",
}


def write(folder, files):
    """`files` are texts or bytes by relative path. Those that start with #! are executable."""
    for relative, content in files.items():
        (path := folder / relative).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content := content if isinstance(content, bytes) else content.encode())
        path.chmod(0o755 if content.startswith(b"#!") else 0o644)
    return folder


def tree(folder):
    """Each file's bytes and executable bit, by relative path."""
    return {
        path.relative_to(folder).as_posix(): (
            path.read_bytes(),
            bool(path.stat().st_mode & stat.S_IXUSR),
        )
        for path in folder.rglob("*")
        if path.is_file()
    }


def skill(name, more=None, under="skills"):
    """The files of a skill, for `write`."""
    files = {"SKILL.md": f"---\nname: {name}\ndescription: Does it.\n---\nDo it.\n"} | (more or {})
    return {f"{under}/{name}/{path}": content for path, content in files.items()}
