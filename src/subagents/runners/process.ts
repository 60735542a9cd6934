/** The runner of `subagents.runner: "process"`: a Pi of its own, whose tool calls come back over IPC. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { fileURLToPath } from "node:url";
import type { Api, Message, Model } from "@earendil-works/pi-ai";
import { type AgentSessionEvent, type ExtensionContext, getAgentDir } from "@earendil-works/pi-coding-agent";
import { ToolError } from "../../core/errors.ts";
import { safeLine } from "../../core/text.ts";
import { piCommand } from "../../pi/argv.ts";
import { isVirtual } from "../../pi/model-runtime.ts";
import { modelName } from "../jobs/models.ts";
import { secretNames, without } from "../tools/secrets.ts";
import type { FromChild, ToChild } from "./process-child.ts";
import { type Assignment, CONTEXT_ENTRY, type Runner } from "./runner.ts";

const CHILD_EXTENSION = fileURLToPath(new URL("./process-child.ts", import.meta.url));
const KILL_AFTER_MS = 2000;
/** A shorter secret could be part of a key or header by chance. */
const MIN_PART_CHARS = 8;
/** Providers whose own libraries read credentials from the environment. */
const CLOUD_PREFIXES: Record<string, string> = { "amazon-bedrock": "AWS_", "google-vertex": "GOOGLE_" };

/** The environment without secrets, apart from those that this model's requests are signed with. */
async function environmentFor(model: Model<Api>, { modelRegistry }: ExtensionContext): Promise<NodeJS.ProcessEnv> {
	const auth = await modelRegistry.getApiKeyAndHeaders(model);
	if (!auth.ok) throw new Error(auth.error);
	const used = [auth.apiKey, ...Object.values(auth.headers ?? {}), ...Object.values(auth.env ?? {})];
	const isUsed = (value = ""): boolean =>
		used.some((text) => (value.length < MIN_PART_CHARS ? text === value : text?.includes(value)));
	const prefix = CLOUD_PREFIXES[model.provider];
	const credentials = Object.keys(process.env).filter(
		(name) => (prefix && name.startsWith(prefix)) || isUsed(process.env[name]),
	);
	const env = { ...without(process.env, secretNames(process.env, credentials)), PI_CODING_AGENT_DIR: getAgentDir() };
	// The child cannot get these itself: --api-key is in no file, and a key's command may need a secret that it lacks.
	const { source } = modelRegistry.getProviderAuthStatus(model.provider);
	if (source !== "runtime" && source !== "models_json_command") return env;
	return { ...env, PI_ESSENTIALS_PROVIDER: model.provider, PI_ESSENTIALS_API_KEY: auth.apiKey };
}

function piArguments({ model, thinking, sessionId, cacheId }: Assignment): string[] {
	const bare = ["extensions", "skills", "prompt-templates", "themes", "context-files", "builtin-tools", "approve"];
	return [
		...["--mode", "json", "--no-session", "--extension", CHILD_EXTENSION],
		...["--session-id", cacheId ?? sessionId],
		...bare.map((name) => `--no-${name}`),
		...["--provider", model.provider, "--model", model.id],
		...(thinking ? ["--thinking", thinking] : []),
	];
}

/** Reads an event a line. Not with `readline`, which also splits on U+2028, a character that JSON leaves as it is. */
async function readEvents(stdout: Readable, onEvent: Assignment["onEvent"]): Promise<void> {
	let partial = "";
	for await (const chunk of stdout.setEncoding("utf8")) {
		const lines: string[] = chunk.split("\n");
		lines[0] = partial + lines[0];
		partial = lines.pop() ?? "";
		for (const line of lines) if (line.startsWith('{"')) onEvent(JSON.parse(line));
	}
}

export const runAsProcess: Runner = async (assignment, { ctx }) => {
	const { cwd, model, signal, system, tools, history } = assignment;
	if (isVirtual(model) || ctx.modelRegistry.getRegisteredProviderIds().includes(model.provider)) {
		const reason = `${modelName(model)} comes from an extension, which a child process does not load.`;
		const cure = 'can set subagents.runner to "in-process".';
		throw new ToolError(`${reason} Name another model. The user ${cure}`, `${reason} You ${cure}`);
	}
	const env = await environmentFor(model, ctx);
	if (signal.aborted) return;
	const [program, ...script] = piCommand();
	const pi = spawn(program, [...script, ...piArguments(assignment)], {
		cwd,
		env,
		stdio: ["pipe", "pipe", "pipe", "ipc"],
		windowsHide: true,
	});
	// Writing to a child that has died fails, and its exit below tells why.
	const ignore = (): void => {};
	const send = (message: ToChild): void => void pi.send(message, ignore);
	let stderr = "";
	let force: NodeJS.Timeout | undefined;
	function stop(): void {
		if (pi.kill()) force ??= setTimeout(() => pi.kill("SIGKILL"), KILL_AFTER_MS);
	}
	signal.addEventListener("abort", stop);
	pi.stdin?.on("error", ignore).end(assignment.prompt);
	pi.stderr?.setEncoding("utf8").on("data", (chunk: string) => {
		stderr = (stderr + chunk).slice(-1000);
	});
	pi.on("message", async (message: FromChild) => {
		if (message.type === "call") {
			return send({ type: "result", id: message.id, result: await assignment.callTool(message.name, message.args) });
		}
		send({ type: "briefing", system, tools, history });
		assignment.onReady((text) => send({ type: "steer", text }));
	});
	let hasPrompt = false;
	/**
	 * The child waits for leave before each request. That follows its events, so that all it has spent is counted, and
	 * its prompt is saved before it can be stopped.
	 */
	function onEvent(event: AgentSessionEvent): void {
		assignment.onEvent(event);
		const entry = event.type === "entry_appended" ? event.entry : undefined;
		if (entry?.type === "custom" && entry.customType === CONTEXT_ENTRY) assignment.onCompacted(entry.data as Message[]);
		const isNextRequest = hasPrompt
			? event.type === "turn_start"
			: event.type === "message_end" && event.message.role === "user";
		if (!isNextRequest) return;
		hasPrompt = true;
		void assignment.beforeRequest().then(() => signal.aborted || send({ type: "proceed" }));
	}
	try {
		const [[code, killedBy]] = await Promise.all([once(pi, "close"), readEvents(pi.stdout as Readable, onEvent)]);
		if (code !== 0 && !signal.aborted) {
			throw new Error(`Its Pi process ended with ${killedBy ?? `code ${code}`}. ${safeLine(stderr)}`.trim());
		}
	} finally {
		signal.removeEventListener("abort", stop);
		clearTimeout(force);
		pi.kill("SIGKILL");
	}
};
