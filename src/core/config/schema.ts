/** Every option, once: the types, defaults, validation and published JSON Schema all come from here. */
import { type Static, type TProperties, type TUnsafe, Type } from "typebox";

const MB = 1024 * 1024;
/** Node's timers fire at once past this. */
export const MAX_TIMER_MS = 2 ** 31 - 1;
const PROVIDERS = ["searxng", "brave", "tavily", "exa", "jina", "duckduckgo", "openai", "anthropic"] as const;
export const THINKING_LEVELS = ["off", "minimal", "low", "medium", "high", "xhigh", "max"] as const;

/** What the loader reads of an option's schema. */
export interface OptionSchema {
	type?: string | string[];
	properties?: Record<string, OptionSchema>;
	/** For a map, whose keys the user chooses. */
	patternProperties?: object;
	examples?: unknown[];
	default?: unknown;
	description?: string;
	enum?: readonly unknown[];
	anyOf?: OptionSchema[];
	minimum?: number;
	maximum?: number;
	/** A secret: never shown. */
	writeOnly?: boolean;
	/** Ignored in a project's file, consented or not. */
	userOnly?: boolean;
	/** No value of it gives the model more power, so an edit applies without asking. */
	harmless?: boolean;
}

/** `false` must be the side with less power: a project can set it without consent. */
const flag = (value: boolean, description: string) => Type.Boolean({ default: value, description });
const flagOrAsk = (description: string): TUnsafe<"ask" | boolean> & OptionSchema =>
	Type.Unsafe<"ask" | boolean>({ enum: ["ask", true, false], default: "ask", description });
const count = (value: number, description: string, minimum = 1, maximum = MAX_TIMER_MS) =>
	Type.Integer({ default: value, description, minimum, maximum });
const secret = (description: string) => Type.Optional(Type.String({ description, writeOnly: true }));
const harmless = <Schema extends object>(schema: Schema): Schema => Object.assign(schema, { harmless: true });
const group = <Options extends TProperties>(options: Options) => Type.Object(options, { additionalProperties: false });
/** A feature's block, or `true` or `false` for just its `enabled`. */
const feature = <Options extends TProperties>(description: string, options: Options) =>
	Type.Object(
		{ enabled: flag(true, description), ...options },
		{ type: ["object", "boolean"], additionalProperties: false },
	);
const panelKeys = (letter: string, panel: string) =>
	Type.Array(Type.String({ pattern: "^(((ctrl|shift|alt|super)\\+)+([a-zA-Z0-9]+|[^\\w\\s])|f\\d\\d?)$" }), {
		default: [`alt+${letter}`, `ctrl+shift+${letter}`],
		description: `Keys that fold and unfold the ${panel} panel, read at start. Hints show the first.`,
		userOnly: true,
		harmless: true,
	});
const modelName = Type.String({ minLength: 1 });
const AgentModel = Type.Union([
	modelName,
	group({ model: Type.Optional(modelName), thinking: Type.Optional(Type.Enum(THINKING_LEVELS)) }),
]);

export const ConfigSchema = group({
	$schema: Type.Optional(Type.String()),
	mcp: feature("The `mcp` tool and `/mcp`.", {
		requestTimeoutMs: harmless(count(60_000, "How long a request may go without an answer or progress.")),
		idleTimeoutMs: harmless(count(600_000, "How long an unused server keeps running; 0 for no limit.", 0)),
	}),
	web: feature("The `web_search` and `web_fetch` tools and `/web`.", {
		allowedHosts: Type.Array(Type.String({ pattern: "^[^\\s/@*]+$" }), {
			default: [],
			description: "Private hosts that `web_fetch` may reach, each as `host` or `host:port`.",
		}),
		allowFakeIp: flag(false, "Accept DNS answers in 198.18.0.0/15, which fake-IP VPNs give for every name."),
		search: group({
			provider: Type.Union([Type.Enum(["auto", ...PROVIDERS]), Type.Array(Type.Enum(PROVIDERS), { minItems: 1 })], {
				default: "auto",
				description: "`auto`, one provider, or a list to try in order.",
			}),
			timeoutMs: harmless(count(15_000, "How long one provider may take; at least 60 s for `openai` and `anthropic`.")),
			maxResults: harmless(count(5, "Results when the call names no count.", 1, 20)),
			searxngUrl: Type.Optional(
				Type.String({
					pattern: "^https?://",
					description: "Address of a SearXNG instance; else `SEARXNG_URL`.",
				}),
			),
			braveApiKey: secret("Brave Search key; else `BRAVE_API_KEY`."),
			tavilyApiKey: secret("Tavily key; else `TAVILY_API_KEY`."),
			exaApiKey: secret("Exa key; else `EXA_API_KEY`."),
			jinaApiKey: secret("Jina key; else `JINA_API_KEY`."),
		}),
		fetch: group({
			timeoutMs: harmless(count(15_000, "One deadline for a page's redirects and body.")),
			maxBytes: count(10 * MB, "Decoded bytes after which a download is cut.", 1024, 256 * MB),
			maxPdfBytes: count(50 * MB, "The same for a PDF.", 1024, 256 * MB),
			maxChars: harmless(count(32_000, "Characters of a page that one call returns.", 100)),
			browser: flagOrAsk(
				"Run the scripts of a page that needs them in your Chrome, Edge or Chromium: `ask`, `true` or `false`.",
			),
			jinaFallback: flag(false, "Read JavaScript shells and bot walls through r.jina.ai."),
		}),
	}),
	subagents: feature("The `subagent` tool and `/subagents`.", {
		models: Type.Record(Type.String(), AgentModel, {
			default: {},
			description: "A model and thinking level by agent, in place of those in its file.",
			examples: [{ scout: "provider/id:low", oracle: { thinking: "high" } }],
		}),
		maxConcurrency: count(4, "Children that run at once."),
		maxParallel: count(8, "Tasks in one call."),
		maxOutputBytes: harmless(count(51_200, "Bytes of one child's answer; a whole call returns twice that.", 1024)),
		spawnBudget: count(16, "Children in one session.", 0),
		maxCost: Type.Optional(Type.Number({ minimum: 0, description: "Dollars that a session's children may cost." })),
		maxTokens: Type.Optional(
			Type.Integer({ minimum: 0, description: "Tokens that a session's children may use, cached ones included." }),
		),
		maxTurns: count(100, "Model turns after which a child is stopped."),
		timeoutMs: count(1_800_000, "Time after which a child is stopped."),
		allowNested: flag(false, "Let children start children."),
		herdr: harmless(flag(true, "Offer to show a child in a Herdr pane.")),
		keepEnv: Type.Array(Type.String({ minLength: 1 }), {
			default: [],
			description: "Variables that a child's shell keeps although they look like secrets.",
		}),
		setup: Type.Optional(Type.String({ description: "A command to run in each new copy of an isolated child." })),
		copyFolder: Type.Optional(
			Type.String({
				minLength: 1,
				description: "Where the copies of isolated children are made, if not in our own folder.",
			}),
		),
		runner: Type.Enum(["in-process", "process"], {
			default: "in-process",
			description: "Whether a child runs inside Pi or as a Pi process of its own.",
			userOnly: true,
		}),
	}),
	todos: feature("The `todo` tool and `/todos`.", {}),
	questions: feature("The `ask_user_question` tool, and the form that MCP servers ask through.", {}),
	notify: harmless(flag(true, "Ring the bell and send the terminal's notification when a question or approval waits.")),
	keys: group({
		todos: panelKeys("t", "todo"),
		subagents: panelKeys("a", "subagent"),
		web: panelKeys("w", "web"),
	}),
});

/** The config with every default filled in and every feature as a block. */
export type Config = Static<typeof ConfigSchema>;
