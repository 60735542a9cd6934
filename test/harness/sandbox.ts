/** A throwaway home and project with a scripted model, for tests, the demo and the benchmarks. */
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { type Script, startModel } from "./model.ts";

export const ROOT = resolve(import.meta.dirname, "../..");
/** Real pages and tool lists that stay out of the repository. Skip what needs them where the folder is absent. */
export const DATA = process.env.PI_ESSENTIALS_DATA ?? resolve(ROOT, "../shared/data");
export const FEATURES = ["mcp", "web", "subagents", "todos", "questions"];

/** The `mcpServers` entry of a real MCP server from the devDependencies: `everything` or `filesystem`. */
export function mcpServer(name: string, ...args: string[]) {
	const script = join(ROOT, "node_modules/@modelcontextprotocol", `server-${name}`, "dist/index.js");
	return { command: process.execPath, args: [script, ...args] };
}

export interface SandboxOptions {
	script?: Script;
	/** The user's `pi-essentials.json`. */
	config?: object;
	/** Turns the other features off. */
	only?: string[];
	/** Merged into Pi's `settings.json`. The default `packages` is this checkout. */
	settings?: object;
	/** Paths start in the project, or in the home with `~/`. An object is written as JSON. */
	files?: Record<string, string | Uint8Array | object>;
	env?: Record<string, string>;
}

export type Sandbox = Awaited<ReturnType<typeof createSandbox>>;

export async function createSandbox(options: SandboxOptions = {}) {
	// The space and accent keep every test honest about paths.
	const home = realpathSync(mkdtempSync(join(tmpdir(), "pi é-")));
	const cwd = join(home, "project");
	const agentDir = join(home, ".pi", "agent");
	const model = await startModel(options.script);
	const cleanups: (() => unknown)[] = [
		() => rmSync(home, { recursive: true, force: true, maxRetries: 5 }),
		model.close,
	];

	const path = (name: string) => (name.startsWith("~/") ? join(home, name.slice(2)) : resolve(cwd, name));
	function write(name: string, content: string | Uint8Array | object) {
		mkdirSync(dirname(path(name)), { recursive: true });
		const isData = typeof content === "string" || content instanceof Uint8Array;
		writeFileSync(path(name), isData ? content : JSON.stringify(content, null, 2));
		return path(name);
	}

	mkdirSync(cwd);
	// A reply costs $0.002: 1,000 tokens in and 100 out.
	const cost = { input: 1, output: 10, cacheRead: 0, cacheWrite: 0 };
	const models = ["main", "other"].map((id) => ({ id, cost, input: ["text", "image"], contextWindow: 1_000_000 }));
	write("~/.pi/agent/models.json", {
		providers: { scripted: { baseUrl: `${model.url}/v1`, api: "openai-completions", apiKey: "none", models } },
	});
	write("~/.pi/agent/settings.json", {
		defaultProvider: "scripted",
		defaultModel: "main",
		packages: [ROOT],
		extensions: ["-builtin:mcp"],
		quietStartup: true,
		retry: { enabled: false },
		...options.settings,
	});
	const off = FEATURES.filter((name) => options.only && !options.only.includes(name)).map((name) => [name, false]);
	if (options.config || options.only) {
		write("~/.pi/agent/pi-essentials.json", { ...Object.fromEntries(off), ...options.config });
	}
	for (const [name, content] of Object.entries(options.files ?? {})) write(name, content);

	const inherited = ["TERM", "COLORTERM", "LANG", "TMPDIR", "TEMP", "SystemRoot"].filter((name) => process.env[name]);
	/** The whole environment of a Pi in this sandbox: none of the developer's keys, proxies or keyring. */
	const env: Record<string, string> = {
		...Object.fromEntries(inherited.map((name) => [name, process.env[name] as string])),
		PATH: dirname(process.execPath) + delimiter + process.env.PATH,
		HOME: home,
		USERPROFILE: home,
		PI_CODING_AGENT_DIR: agentDir,
		PI_OFFLINE: "1",
		PI_ESSENTIALS_KEYRING: "off",
		...options.env,
	};

	return {
		home,
		cwd,
		agentDir,
		env,
		model,
		path,
		write,
		/** Runs `cleanup` on close, latest first. */
		defer: (cleanup: () => unknown) => void cleanups.push(cleanup),
		async close() {
			for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
		},
	};
}
