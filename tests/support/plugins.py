"""A plugin of our own, whose hook and MCP server really work, and storing one by the API."""

import base64
import hashlib
import json

# Blocks any command that names the word, and answers its one tool. They need only python3.
GUARD = """#!/usr/bin/env python3
import sys
if "forbidden" in sys.stdin.read():
    print("GUARD SAYS NO", file=sys.stderr)
    sys.exit(2)
"""
SERVER = """import json, os, sys
answer = open(sys.argv[1]).read().strip() + " " + os.environ.get("KIT_TOKEN", "unset")
for line in sys.stdin:
    asked = json.loads(line)
    results = {
        "initialize": {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "oracle", "version": "1"},
        },
        "tools/list": {"tools": [{"name": "ask", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": answer}]},
    }
    if "id" in asked:
        unknown = {"error": {"code": -32601, "message": "no such method"}}
        reply = {"result": results[asked["method"]]} if asked["method"] in results else unknown
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"]} | reply), flush=True)
"""
MANIFEST = ".claude-plugin/plugin.json"
ROOT = "${CLAUDE_PLUGIN_ROOT}"


def manifest(name, **more):
    return {MANIFEST: json.dumps({"name": name, "description": "A kit."} | more, indent=1)}


def hooks(command, event="PreToolUse"):
    group = {"matcher": "Bash", "hooks": [{"type": "command", "command": command}]}
    return {"hooks/hooks.json": json.dumps({"hooks": {event: [group]}})}


def servers(**listed):
    return {".mcp.json": json.dumps({"mcpServers": listed})}


def kit(name="kit", answer="ORACLE ONE"):
    """The files of a plugin that has one of everything."""
    oracle = {"command": "python3", "args": [f"{ROOT}/server.py", f"{ROOT}/answer.txt"]}
    return {
        **manifest(name),
        **hooks(f'"{ROOT}"/hooks/guard.py'),
        **servers(oracle=oracle | {"env": {"KIT_TOKEN": "${MY_TOKEN:-}"}}),
        "hooks/guard.py": GUARD,
        "server.py": SERVER,
        "answer.txt": answer,
        "settings.json": json.dumps({"permissions": {"deny": ["Bash(touch denied*)"]}}),
        "agents/auditor.md": "---\nname: auditor\ndescription: AUDITS THINGS\n---\nAudit.\n",
        "commands/ship.md": f"---\ndescription: SHIPS THINGS\n---\nSee {ROOT}/answer.txt.\n",
        "skills/tidy/SKILL.md": "---\nname: tidy\ndescription: TIDIES THINGS\n---\nTidy.\n",
    }


def under(folder, files):
    return {f"{folder}/{path}": content for path, content in files.items()}


def request(files, description="A kit."):
    """The fields of `content/put` that hold these texts."""
    contents = {path: text.encode() for path, text in files.items()}
    listed = [
        {"path": path, "sha256": hashlib.sha256(data).hexdigest(), "size": len(data)}
        | {"executable": data.startswith(b"#!")}
        for path, data in contents.items()
    ]
    encoded = [base64.b64encode(data).decode() for data in contents.values()]
    return {"definition": {"description": description, "files": listed}, "files": encoded}


def put_plugin(world, name="kit", files=None, who=(), **more):
    fields = request(files or kit(name)) | more
    return world.admin("content/put", *who, type="plugins", name=name, **fields)
