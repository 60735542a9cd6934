/** Which providers a search tries, in order, and with which key. */
import type { Config } from "../../core/config/schema.ts";
import type { Provider } from "./provider.ts";
import { brave } from "./providers/brave.ts";
import { duckduckgo } from "./providers/duckduckgo.ts";
import { exa } from "./providers/exa.ts";
import { keylessExa } from "./providers/exa-keyless.ts";
import { jina } from "./providers/jina.ts";
import { searxng } from "./providers/searxng.ts";
import { tavily } from "./providers/tavily.ts";

type Settings = Config["web"]["search"];
type Name = Exclude<Settings["provider"], "auto" | unknown[]>;

interface Service {
	keyed?: Provider;
	option?: Extract<keyof Settings, `${string}ApiKey` | "searxngUrl">;
	variable?: string;
	/** Serves when there is no key. */
	keyless?: Provider;
}

const SERVICES: Record<Name, Service> = {
	searxng: { option: "searxngUrl", variable: "SEARXNG_URL", keyed: searxng },
	brave: { option: "braveApiKey", variable: "BRAVE_API_KEY", keyed: brave },
	tavily: { option: "tavilyApiKey", variable: "TAVILY_API_KEY", keyed: tavily },
	exa: { option: "exaApiKey", variable: "EXA_API_KEY", keyed: exa, keyless: keylessExa },
	jina: { option: "jinaApiKey", variable: "JINA_API_KEY", keyed: jina },
	duckduckgo: { keyless: duckduckgo },
};

export interface Link {
	name: Name;
	/** Empty for a keyless provider. */
	credential: string;
	/** Absent when the provider was named but is not set up. */
	provider?: Provider;
	/** Where its key or address goes. */
	setting: string;
}

export function credentialOf(name: Name, settings: Settings): string {
	const { option, variable } = SERVICES[name];
	return (option && settings[option]?.trim()) || (variable && process.env[variable]?.trim()) || "";
}

export function chainFor(settings: Settings): Link[] {
	const link = (name: Name): Link => {
		const { keyed, keyless, option, variable } = SERVICES[name];
		const credential = credentialOf(name, settings);
		return { name, credential, provider: credential ? keyed : keyless, setting: `web.search.${option} or ${variable}` };
	};
	if (settings.provider !== "auto") return [...new Set([settings.provider].flat())].map(link);
	const all = (Object.keys(SERVICES) as Name[]).map(link);
	const configured = all.filter(({ credential }) => credential);
	// People host SearXNG so that their queries go to no one they did not choose.
	if (configured[0]?.name === "searxng") return configured;
	return [...configured, ...all.filter(({ credential, provider }) => !credential && provider)];
}

export function describeChain(settings: Settings): string {
	const state = ({ credential, provider, setting }: Link): string =>
		credential ? "" : provider ? " (no key)" : ` (not ready: set ${setting})`;
	return chainFor(settings)
		.map((link) => link.name + state(link))
		.join(" → ");
}
