// Runs `apistash hook opencode`, and gives OpenCode the role, Rules and content that it prints.
// `apistash connect` writes this file, and replaces any edit of it.
import { spawn } from "node:child_process"
import { randomUUID } from "node:crypto"
import { homedir } from "node:os"
import { join } from "node:path"

const FROM = null
const MISSING = null
const SECONDS = null
const PROGRAMS = ["apistash", join(homedir(), ".local", "bin", "apistash")]

// Resolves to the hook's reply, or to null if the program gave none.
function run(program, options, event) {
  return new Promise((resolve) => {
    const child = spawn(program, ["hook", "opencode", ...options, "--from", FROM], {
      stdio: ["pipe", "pipe", "ignore"],
      timeout: SECONDS * 1000,
      windowsHide: true,
    })
    const printed = []
    child.stdout.on("data", (chunk) => printed.push(chunk))
    child.on("error", () => resolve(null))
    child.on("close", () => {
      try {
        resolve(JSON.parse(Buffer.concat(printed).toString()))
      } catch {
        resolve(null)
      }
    })
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify(event))
  })
}

// Adds to the config. Whatever it holds already wins.
function merge(config, more) {
  for (const [name, value] of Object.entries(more)) {
    if (config[name] === undefined) config[name] = value
    else if (Array.isArray(value)) config[name] = [...new Set([...config[name], ...value])]
    else if (typeof value === "object" && typeof config[name] === "object") merge(config[name], value)
  }
}

export const apistash = async ({ client, directory }) => {
  const event = { session_id: randomUUID(), cwd: directory }
  const contexts = new Map()
  let program, started

  async function contextOf(id, agent) {
    const session = await client.session.get({ path: { id } })
    if (!session.data?.parentID) return started.context
    const reply = program && (await run(program, ["--subagent"], { ...event, agent_type: agent }))
    return reply ? reply.context : started.subagent_context
  }

  return {
    async config(config) {
      // The machine, the person and the project may each have a copy of this file. One answers.
      const served = (globalThis[Symbol.for("apistash.served")] ??= new WeakSet())
      if (served.has(config)) return
      served.add(config)
      for (const each of PROGRAMS) {
        if ((started = await run(each, [], event))) {
          program = each
          break
        }
      }
      started ??= { context: `Tell the user: ${MISSING}`, notices: [MISSING] }
      // OpenCode read the agents' and commands' files before the hook brought them up to date.
      const { agent, command, ...others } = started.config ?? {}
      config.agent = { ...config.agent, ...agent }
      config.command = { ...config.command, ...command }
      merge(config, others)
      if (program && started.context && config.mcp?.apistash?.enabled !== false) {
        const relay = { type: "local", command: [program, "hook", "opencode", "--mcp"] }
        config.mcp = { ...config.mcp, apistash: relay }
      }
    },
    async "chat.message"({ sessionID }, { message }) {
      if (!started || contexts.has(sessionID)) return
      contexts.set(sessionID, contextOf(sessionID, message.agent))
      for (const notice of started.notices?.splice(0) ?? []) {
        const body = { title: "apistash", message: notice, variant: "warning" }
        client.tui.showToast({ body }).catch(() => {})
        if (process.argv.includes("run")) console.error(`apistash: ${notice}`)
      }
    },
    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      const context = await contexts.get(sessionID)
      if (context) system.push(context)
    },
  }
}
