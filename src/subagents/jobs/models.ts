/** Finds the model that a job names. Pi's own matcher is fuzzy, and would swap in a different one. */
import type { ThinkingLevel } from "@earendil-works/pi-agent-core";
import type { Api, Model } from "@earendil-works/pi-ai";
import { nearest } from "../../core/nearest.ts";
import { THINKING_LEVELS } from "./agents.ts";

/** Claude Code's names for the newest model of a family. */
const FAMILIES = ["haiku", "sonnet", "opus"];

export const modelName = ({ provider, id }: Model<Api>): string => `${provider}/${id}`;

function newestOf(family: string, models: Model<Api>[]): Model<Api>[] {
	const version = ({ id }: Model<Api>): string =>
		id
			.replace(/-\d{8}.*/, "")
			.match(/\d+/g)
			?.join(".") ?? "";
	const [newest] = models
		.filter(({ id }) => id.toLowerCase().includes(family))
		.sort((a, b) => version(b).localeCompare(version(a), "en", { numeric: true }) || a.id.length - b.id.length);
	return models.filter(({ id }) => id === newest?.id);
}

function matching(name: string, models: Model<Api>[], provider: string): Model<Api>[] {
	const exact = models.filter((model) => modelName(model).toLowerCase() === name);
	if (exact.length > 0) return exact;
	const among = (some: Model<Api>[]): Model<Api>[] => {
		const same = some.filter(({ id }) => id.toLowerCase() === name);
		return same.length === 0 && FAMILIES.includes(name) ? newestOf(name, some) : same;
	};
	const own = among(models.filter((model) => model.provider === provider));
	return own.length > 0 ? own : among(models);
}

/** `written` is `provider/id`, an id, a family or `inherit`, and may end in `:high` or another thinking level. */
export function resolveModel(
	written: string,
	available: Model<Api>[],
	parent: Model<Api>,
): { model: Model<Api>; thinking?: ThinkingLevel } {
	const find = (name: string): Model<Api>[] =>
		name === "inherit" ? [parent] : matching(name, available, parent.provider);
	const name = written.trim().toLowerCase();
	const whole = find(name);
	const thinking = whole.length > 0 ? undefined : THINKING_LEVELS.find((level) => name.endsWith(`:${level}`));
	const found = thinking ? find(name.slice(0, -thinking.length - 1)) : whole;
	const [model, second] = found;
	if (second) throw new Error(`Several providers have "${written}". Name one: ${found.map(modelName).join(", ")}.`);
	if (model) return { model, thinking };
	const choices = nearest(name, available.map(modelName), 5).join(", ");
	throw new Error(
		`The model "${written.slice(0, 80)}" is not available. Set model to "inherit" or to one such as ${choices}.`,
	);
}
