/** Which providers a search tries, in order, and with which key. */
import type { Config } from "../../core/config/schema.ts";
import { lazy } from "../../core/lazy.ts";
import type { Provider } from "./provider.ts";

type Settings = Config["web"]["search"];
type Name = Exclude<Settings["provider"], "auto" | unknown[]>;
type Load = () => Promise<{ provider: Provider }>;

interface Service {
	load?: Load;
	option?: Extract<keyof Settings, `${string}ApiKey` | "searxngUrl">;
	variable?: string;
	/** Serves when there is no key. */
	keyless?: Load;
}

const SERVICES: Record<Name, Service> = {
	searxng: { option: "searxngUrl", variable: "SEARXNG_URL", load: lazy(() => import("./providers/searxng.ts")) },
	brave: { option: "braveApiKey", variable: "BRAVE_API_KEY", load: lazy(() => import("./providers/brave.ts")) },
	tavily: { option: "tavilyApiKey", variable: "TAVILY_API_KEY", load: lazy(() => import("./providers/tavily.ts")) },
	exa: {
		option: "exaApiKey",
		variable: "EXA_API_KEY",
		load: lazy(() => import("./providers/exa.ts")),
		keyless: lazy(() => import("./providers/exa-keyless.ts")),
	},
	jina: { option: "jinaApiKey", variable: "JINA_API_KEY", load: lazy(() => import("./providers/jina.ts")) },
	duckduckgo: { keyless: lazy(() => import("./providers/duckduckgo.ts")) },
};

export interface Link {
	name: Name;
	/** Empty for a keyless provider. */
	credential: string;
	/** Absent when the provider was named but is not set up. */
	load?: Load;
	/** Where its key or address goes. */
	setting: string;
}

export function credentialOf(name: Name, settings: Settings): string {
	const { option, variable } = SERVICES[name];
	return (option && settings[option]?.trim()) || (variable && process.env[variable]?.trim()) || "";
}

export function chainFor(settings: Settings): Link[] {
	const link = (name: Name): Link => {
		const { load, keyless, option, variable } = SERVICES[name];
		const credential = credentialOf(name, settings);
		return { name, credential, load: credential ? load : keyless, setting: `web.search.${option} or ${variable}` };
	};
	if (settings.provider !== "auto") return [...new Set([settings.provider].flat())].map(link);
	const all = (Object.keys(SERVICES) as Name[]).map(link);
	const configured = all.filter(({ credential }) => credential);
	// People host SearXNG so that their queries go to no one they did not choose.
	if (configured[0]?.name === "searxng") return configured;
	return [...configured, ...all.filter(({ credential, load }) => !credential && load)];
}

export function describeChain(settings: Settings): string {
	const state = ({ credential, load, setting }: Link): string =>
		credential ? "" : load ? " (no key)" : ` (not ready: set ${setting})`;
	return chainFor(settings)
		.map((link) => link.name + state(link))
		.join(" → ");
}
