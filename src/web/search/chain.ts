/** Which providers a search tries, in order, and with which key or account. */
import type { Config } from "../../core/config/schema.ts";
import type { ModelAccess } from "../call.ts";
import { type Account, accountsFor } from "./account.ts";
import type { Provider } from "./provider.ts";
import { anthropic } from "./providers/anthropic.ts";
import { brave } from "./providers/brave.ts";
import { duckduckgo } from "./providers/duckduckgo.ts";
import { exa } from "./providers/exa.ts";
import { keylessExa } from "./providers/exa-keyless.ts";
import { jina } from "./providers/jina.ts";
import { openai } from "./providers/openai.ts";
import { searxng } from "./providers/searxng.ts";
import { tavily } from "./providers/tavily.ts";

type Settings = Config["web"]["search"];
type Name = Exclude<Settings["provider"], "auto" | unknown[]>;
type ServiceName = Exclude<Name, keyof typeof HOSTED>;

interface Service {
	keyed?: Provider;
	option?: Extract<keyof Settings, `${string}ApiKey` | "searxngUrl">;
	variable?: string;
	/** Serves when there is no key. */
	keyless?: Provider;
}

const SERVICES: Record<ServiceName, Service> = {
	searxng: { option: "searxngUrl", variable: "SEARXNG_URL", keyed: searxng },
	brave: { option: "braveApiKey", variable: "BRAVE_API_KEY", keyed: brave },
	tavily: { option: "tavilyApiKey", variable: "TAVILY_API_KEY", keyed: tavily },
	exa: { option: "exaApiKey", variable: "EXA_API_KEY", keyed: exa, keyless: keylessExa },
	jina: { option: "jinaApiKey", variable: "JINA_API_KEY", keyed: jina },
	duckduckgo: { keyless: duckduckgo },
};

const HOSTED = { openai, anthropic };

export interface ServiceStep {
	kind: "service";
	name: Name;
	provider: Provider;
	/** The key, or SearXNG's address. Empty for a keyless provider. */
	credential: string;
}

/** One step of the chain. A provider that was named but is not set up stays in it, to say what it needs. */
export type ChainStep =
	ServiceStep | { kind: "account"; name: Name; account: Account } | { kind: "unready"; name: Name; setup: string };

export function credentialOf(name: ServiceName, settings: Settings): string {
	const { option, variable } = SERVICES[name];
	return (option && settings[option]?.trim()) || (variable && process.env[variable]?.trim()) || "";
}

export const needsNoSetup = (step: ChainStep): boolean => step.kind === "service" && !step.credential;

function stepFor(name: Name, settings: Settings, models: ModelAccess): ChainStep {
	if (name === "openai" || name === "anthropic") {
		const [account] = accountsFor(HOSTED[name], models);
		return account ? { kind: "account", name, account } : { kind: "unready", name, setup: HOSTED[name].setup };
	}
	const { keyed, keyless, option, variable } = SERVICES[name];
	const credential = credentialOf(name, settings);
	const provider = credential ? keyed : keyless;
	if (!provider) return { kind: "unready", name, setup: `Set web.search.${option} or ${variable}.` };
	return { kind: "service", name, provider, credential };
}

/** The sign-in that the conversation already goes to. It has no fee, so it needs no naming. */
function currentSignIn(models: ModelAccess): ChainStep[] {
	return accountsFor(openai, models)
		.filter(({ isSignIn, models: [{ provider }] }) => isSignIn && provider === models.current?.provider)
		.map((account) => ({ kind: "account", name: "openai", account }));
}

export function chainFor(settings: Settings, models: ModelAccess): ChainStep[] {
	const step = (name: Name): ChainStep => stepFor(name, settings, models);
	if (settings.provider !== "auto") return [...new Set([settings.provider].flat())].map(step);
	const configured = (Object.keys(SERVICES) as ServiceName[]).filter((name) => credentialOf(name, settings));
	// People host SearXNG so that their queries go to no one they did not choose.
	if (configured.includes("searxng")) return configured.map(step);
	const services: ServiceName[] = configured.includes("exa") ? configured : [...configured, "exa"];
	return [...services.map(step), ...currentSignIn(models), step("duckduckgo")];
}

function describeStep(step: ChainStep): string {
	if (step.kind === "unready") return `${step.name} (not ready. ${step.setup})`;
	if (step.kind === "service") return step.credential ? step.name : `${step.name} (no key)`;
	const { isSignIn, models } = step.account;
	return `${step.name} (${models[0].id}, ${isSignIn ? "on your sign-in" : "a fee for each search"})`;
}

export function describeChain(settings: Settings, models: ModelAccess): string {
	return chainFor(settings, models).map(describeStep).join(" → ");
}
