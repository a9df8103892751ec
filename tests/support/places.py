"""The same content as each client's committed files and in apistash, and the places to start in."""

import shutil

from tests.support.laptop import write

# Each part of the content has a text by which a request to the model can be searched for it.
MARKS = {
    "role": "You build the shop, carefully.",
    "Rule": "Never log a card number.",
    "subagent": "Audits the ledger.",
    "Skill": "Counts the sheep.",
}
_ROLE, _RULE, _AGENT, _SKILL = MARKS.values()
_BOTH = f"{_ROLE}\n\n{_RULE}\n"
_AGENT_FILE = f"---\nname: auditor\ndescription: {_AGENT}\n---\nYou audit.\n"
_SKILL_FILE = f"---\nname: tally\ndescription: {_SKILL}\n---\nCount them.\n"

COMMITTED = {
    "claude-code": {
        "CLAUDE.md": _ROLE,
        ".claude/rules/cards.md": _RULE,
        ".claude/agents/auditor.md": _AGENT_FILE,
        ".claude/skills/tally/SKILL.md": _SKILL_FILE,
    },
    "codex": {
        "AGENTS.md": _BOTH,
        ".codex/agents/auditor.toml": f'name = "auditor"\ndescription = "{_AGENT}"\n'
        'developer_instructions = "You audit."\n',
        ".codex/skills/tally/SKILL.md": _SKILL_FILE,
    },
    "gemini": {
        "GEMINI.md": _BOTH,
        ".gemini/agents/auditor.md": _AGENT_FILE,
        ".gemini/skills/tally/SKILL.md": _SKILL_FILE,
    },
    "copilot": {
        ".github/copilot-instructions.md": _ROLE,
        ".github/instructions/cards.instructions.md": f"---\napplyTo: '**'\n---\n{_RULE}\n",
        ".github/agents/auditor.agent.md": _AGENT_FILE,
        ".github/skills/tally/SKILL.md": _SKILL_FILE,
    },
    "opencode": {
        "AGENTS.md": _BOTH,
        ".opencode/agents/auditor.md": f"---\ndescription: {_AGENT}\nmode: subagent\n---\nAudit.\n",
        ".opencode/skills/tally/SKILL.md": _SKILL_FILE,
    },
}
PUSHED = {
    "agents/engineer.md": f"---\nname: engineer\ndescription: Builds.\n---\n{_ROLE}\n",
    "agents/auditor.md": _AGENT_FILE,
    "rules/cards.mdc": f"---\ndescription: Cards\nalwaysApply: true\n---\n{_RULE}\n",
    "skills/tally/SKILL.md": _SKILL_FILE,
}
# The policy by which each client runs only managed hooks. The others have none.
MANAGED_HOOKS_ONLY = {
    "claude-code": ("etc/claude-code/managed-settings.json", '{"allowManagedHooksOnly": true}'),
    "codex": ("etc/codex/requirements.toml", "allow_managed_hooks_only = true\n"),
    "copilot": ("etc/github-copilot/managed-settings.json", '{"allowManagedHooksOnly": true}'),
}


def write_all(folder, files):
    for name, text in files.items():
        write(folder / name, text)


def worktree(laptop, origin):
    laptop.git("worktree", "add", "-q", tree := origin.with_name("tree"), cwd=origin)
    return tree


def clone(laptop, origin, name="clone"):
    laptop.git("clone", "-q", origin, copy := origin.with_name(name))
    return copy


def moved(folder):
    return shutil.move(folder, folder.with_name("moved"))
