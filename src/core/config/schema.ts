/** Every option, once: the types, defaults, validation and published JSON Schema all come from here. */

const MB = 1024 * 1024;
/** Node's timers fire at once past this. */
export const MAX_TIMER_MS = 2 ** 31 - 1;
const PROVIDERS = ["searxng", "brave", "tavily", "exa", "jina", "duckduckgo"] as const;
type Provider = (typeof PROVIDERS)[number];

/** The part of JSON Schema that the config uses. */
export interface OptionSchema {
	type?: string | string[];
	properties?: Record<string, OptionSchema>;
	default?: unknown;
	description?: string;
	enum?: readonly string[];
	anyOf?: OptionSchema[];
	items?: OptionSchema;
	additionalProperties?: false;
	pattern?: string;
	minLength?: number;
	minItems?: number;
	minimum?: number;
	maximum?: number;
	/** A secret: never shown. */
	writeOnly?: boolean;
	/** Ignored in a project's file, consented or not. */
	userOnly?: boolean;
}

/** `value` is never set: it carries the option's type. */
type Option<Value> = OptionSchema & { value?: Value };
type ValueOf<Schema> = Schema extends Option<infer Value> ? Value : never;
type Options = Record<string, OptionSchema>;

const option = <Value>(schema: OptionSchema): Option<Value> => schema;
/** `false` must be the side with less power: a project can set it without consent. */
const flag = (value: boolean, description: string) => option<boolean>({ type: "boolean", default: value, description });
const count = (value: number, description: string, minimum = 1, maximum = MAX_TIMER_MS) =>
	option<number>({ type: "integer", default: value, description, minimum, maximum });
const optionalText = (schema: OptionSchema) => option<string | undefined>({ type: "string", ...schema });
const secret = (description: string) => optionalText({ description, writeOnly: true });
const list = (item: OptionSchema, schema: OptionSchema) =>
	option<string[]>({ type: "array", items: { type: "string", ...item }, default: [], ...schema });
const group = <Group extends Options>(properties: Group, type: string | string[] = "object") =>
	option<{ [Name in keyof Group]: ValueOf<Group[Name]> }>({ type, properties, additionalProperties: false });
/** A feature's block, or `true` or `false` for just its `enabled`. */
const feature = <Group extends Options>(description: string, options: Group) =>
	group({ enabled: flag(true, description), ...options }, ["object", "boolean"]);
const panelKeys = (letter: string, panel: string) =>
	list(
		{ pattern: "^(((ctrl|shift|alt|super)\\+)+([a-zA-Z0-9]+|[^\\w\\s])|f\\d\\d?)$" },
		{
			default: [`alt+${letter}`, `ctrl+shift+${letter}`],
			description: `Keys that fold and unfold the ${panel} panel. Hints show the first.`,
			userOnly: true,
		},
	);

export const ConfigSchema = group({
	$schema: optionalText({}),
	mcp: feature("The `mcp` tool and `/mcp`.", {
		requestTimeoutMs: count(60_000, "How long a request may go without an answer or progress."),
		idleTimeoutMs: count(600_000, "How long an unused server keeps running; 0 for no limit.", 0),
	}),
	web: feature("The `web_search` and `web_fetch` tools and `/web`.", {
		allowedHosts: list(
			{ pattern: "^[^\\s/@*]+$" },
			{
				description: "Private hosts that `web_fetch` may reach, each as `host` or `host:port`.",
			},
		),
		allowFakeIp: flag(false, "Accept DNS answers in 198.18.0.0/15, which fake-IP VPNs give for every name."),
		search: group({
			provider: option<"auto" | Provider | Provider[]>({
				anyOf: [{ enum: ["auto", ...PROVIDERS] }, { type: "array", items: { enum: PROVIDERS }, minItems: 1 }],
				default: "auto",
				description: "`auto`, one provider, or a list to try in order.",
			}),
			timeoutMs: count(15_000, "How long one provider may take."),
			maxResults: count(5, "Results when the call names no count.", 1, 20),
			searxngUrl: optionalText({
				pattern: "^https?://",
				description: "Address of a SearXNG instance; else `SEARXNG_URL`.",
			}),
			braveApiKey: secret("Brave Search key; else `BRAVE_API_KEY`."),
			tavilyApiKey: secret("Tavily key; else `TAVILY_API_KEY`."),
			exaApiKey: secret("Exa key; else `EXA_API_KEY`."),
			jinaApiKey: secret("Jina key; else `JINA_API_KEY`."),
		}),
		fetch: group({
			timeoutMs: count(15_000, "One deadline for a page's redirects and body."),
			maxBytes: count(10 * MB, "Decoded bytes after which a download is cut.", 1024, 256 * MB),
			maxPdfBytes: count(50 * MB, "The same for a PDF.", 1024, 256 * MB),
			maxChars: count(32_000, "Characters of a page that one call returns.", 100),
			jinaFallback: flag(false, "Read JavaScript shells and bot walls through r.jina.ai."),
		}),
	}),
	subagents: feature("The `subagent` tool and `/subagents`.", {
		maxConcurrency: count(4, "Children that run at once."),
		maxParallel: count(8, "Tasks in one call."),
		maxOutputBytes: count(51_200, "Bytes of one child's answer; a whole call returns twice that.", 1024),
		spawnBudget: count(16, "Children in one session.", 0),
		maxTurns: count(100, "Model turns after which a child is stopped."),
		timeoutMs: count(1_800_000, "Time after which a child is stopped."),
		allowNested: flag(false, "Let children start children."),
		herdr: flag(true, "Offer to show a child in a Herdr pane."),
		keepEnv: list(
			{ minLength: 1 },
			{
				description: "Variables that a child's shell keeps although they look like secrets.",
			},
		),
		runner: option<"in-process" | "process">({
			enum: ["in-process", "process"],
			default: "in-process",
			description: "Whether a child runs inside Pi or as a Pi process of its own.",
			userOnly: true,
		}),
	}),
	todos: feature("The `todo` tool and `/todos`.", {}),
	questions: feature("The `ask_user_question` tool, and the form that MCP servers ask through.", {}),
	notify: flag(true, "Ring the bell and send the terminal's notification when a question or approval waits."),
	keys: group({
		todos: panelKeys("t", "todo"),
		subagents: panelKeys("a", "subagent"),
		web: panelKeys("w", "web"),
	}),
});

/** The config with every default filled in and every feature as a block. */
export type Config = ValueOf<typeof ConfigSchema>;
