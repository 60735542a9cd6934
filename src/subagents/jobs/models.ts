/** Finds the model that a job names. Pi's own matcher is fuzzy, and would swap in a different one. */
import type { ThinkingLevel } from "@earendil-works/pi-agent-core";
import type { Api, Model } from "@earendil-works/pi-ai";
import { type Config, THINKING_LEVELS } from "../../core/config/schema.ts";
import { advisedError, rewordError } from "../../core/errors.ts";
import { nearest } from "../../core/nearest.ts";
import type { Agent } from "../agents/file.ts";
import { keyOf } from "../agents/roster.ts";

/** Claude Code's names for the newest model of a family. */
const FAMILIES = ["haiku", "sonnet", "opus"];

export const modelName = ({ provider, id }: Model<Api>): string => `${provider}/${id}`;

function newestOf(family: string, models: Model<Api>[]): Model<Api>[] {
	function version({ id }: Model<Api>): string {
		const withoutDate = id.replace(/-\d{8}.*/, "");
		return withoutDate.match(/\d+/g)?.join(".") ?? "";
	}
	const [newest] = models
		.filter(({ id }) => id.toLowerCase().includes(family))
		.sort((a, b) => version(b).localeCompare(version(a), "en", { numeric: true }) || a.id.length - b.id.length);
	return models.filter(({ id }) => id === newest?.id);
}

function matching(name: string, models: Model<Api>[], provider: string): Model<Api>[] {
	const exact = models.filter((model) => modelName(model).toLowerCase() === name);
	if (exact.length > 0) return exact;
	const isFamily = FAMILIES.includes(name);
	const among = (some: Model<Api>[]): Model<Api>[] => {
		const same = some.filter(({ id }) => id.toLowerCase() === name);
		return same.length === 0 && isFamily ? newestOf(name, some) : same;
	};
	for (const preferred of isFamily ? [provider, "anthropic"] : [provider]) {
		const found = among(models.filter((model) => model.provider === preferred));
		if (found.length > 0) return found;
	}
	return among(models);
}

/** Takes off a thinking level, as in `id:high` or OpenCode's `id#high`, and Claude Code's mark of a long context. */
function splitLevel(written: string): { name: string; thinking?: ThinkingLevel } {
	const text = written.trim().toLowerCase().replace("[1m]", "");
	const thinking = THINKING_LEVELS.find((level) => text.endsWith(`:${level}`) || text.endsWith(`#${level}`));
	return { name: thinking ? text.slice(0, -thinking.length - 1) : text, thinking };
}

export interface ModelChoice {
	model: Model<Api>;
	thinking?: ThinkingLevel;
	/** For the result, if it is not the model that the agent's file names. */
	modelNote?: string;
}

/** `written` is `provider/id`, an id, a family or `inherit`, and may end in `:high` or another thinking level. */
export function resolveModel(written: string, available: Model<Api>[], parent: Model<Api>): ModelChoice {
	const find = (name: string): Model<Api>[] =>
		name === "inherit" ? [parent] : matching(name, available, parent.provider);
	// An id may itself end in what looks like a level.
	const whole = find(written.trim().toLowerCase());
	const { name, thinking } = splitLevel(written);
	const found = whole.length > 0 ? whole : find(name);
	const [model, second] = found;
	if (second) {
		throw advisedError(`Several providers have "${written}".`, `Name one: ${found.map(modelName).join(", ")}.`);
	}
	if (model) return { model, thinking: whole.length > 0 ? undefined : thinking };
	const choices = nearest(name, available.map(modelName), 5).join(", ");
	throw advisedError(
		`The model "${written.slice(0, 80)}" is not available.`,
		`Set model to "inherit" or to one such as ${choices}.`,
	);
}

export interface ModelOffer {
	/** The parent's, which a job inherits. */
	model: Model<Api>;
	thinking?: ThinkingLevel;
	available(): Model<Api>[];
	/** The `subagents.models` option. */
	byAgent?: Config["subagents"]["models"];
}

function settingFor({ name }: Agent, { byAgent = {} }: ModelOffer): { model?: string; thinking?: ThinkingLevel } {
	const [, setting = {}] = Object.entries(byAgent).findLast(([key]) => keyOf(key) === keyOf(name)) ?? [];
	if (typeof setting !== "string") return setting;
	const thinking = THINKING_LEVELS.find((level) => setting === level || setting === `:${level}`);
	return thinking ? { thinking } : { model: setting };
}

/** A model that a file or the config names. The error says which, as the call did not ask for it. */
function resolveFrom(source: string, written: string, offer: ModelOffer): ModelChoice {
	try {
		return resolveModel(written, offer.available(), offer.model);
	} catch (error) {
		throw rewordError(error, (text) => `${source}: ${text}`);
	}
}

/** Public collections name a Claude family as a matter of course, so without one the parent's model will do. */
function modelOfFile({ name: agent, model: written }: Agent, offer: ModelOffer): ModelChoice {
	const { model } = offer;
	if (!written) return { model };
	const { name } = splitLevel(written);
	if (!FAMILIES.includes(name) || matching(name, offer.available(), model.provider).length > 0) {
		return resolveFrom(`The file of ${agent}`, written, offer);
	}
	return { model, modelNote: `It ran on ${modelName(model)}: its file asks for ${name}, and none is available.` };
}

/** The model and the level each come from the first to give one: the call, the config, the agent's file, the parent. */
export function chooseModel(called: string | undefined, agent: Agent, offer: ModelOffer): ModelChoice {
	const setting = settingFor(agent, offer);
	const fileLevel = splitLevel(agent.model ?? "").thinking ?? agent.thinking;
	const usualLevel = setting.thinking ?? splitLevel(setting.model ?? "").thinking ?? fileLevel ?? offer.thinking;
	if (called) {
		const { model, thinking = usualLevel } = resolveModel(called, offer.available(), offer.model);
		return { model, thinking };
	}
	const source = `subagents.models.${agent.name}`;
	const choice = setting.model ? resolveFrom(source, setting.model, offer) : modelOfFile(agent, offer);
	return { ...choice, thinking: usualLevel };
}
