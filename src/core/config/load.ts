/** Reads the user's and the project's `pi-essentials.json` into one config, and remembers where each value came from. */
import { join } from "node:path";
import { CONFIG_DIR_NAME, getAgentDir } from "@earendil-works/pi-coding-agent";
import { Value } from "typebox/value";
import { isRecord } from "../args.ts";
import type { ProjectFile } from "../consent.ts";
import type { Problem } from "../contracts.ts";
import { displayPath, parseJsonc, readUserFile } from "../files.ts";
import { lazy } from "../lazy.ts";
import { MASK, maskUserInfo } from "../secrets.ts";
import { errorMessage } from "../text.ts";
import { type Config, ConfigSchema, type OptionSchema } from "./schema.ts";

const FILE_NAME = "pi-essentials.json";
const loadExplain = lazy(() => import("./explain.ts"));

export interface Setting {
	/** Such as `web.fetch.maxBytes`. */
	key: string;
	value: unknown;
	schema: OptionSchema;
	/** Absent for a default. */
	file?: string;
}

/** A key or value that was left out. For an unknown key, `schema` is that of the block around it. */
export interface Mistake extends Setting {
	kind: "unknown key" | "bad value" | "user only";
}

export interface LoadedConfig {
	config: Config;
	settings: Setting[];
	problems: Problem[];
}

export function userConfigPath(): string {
	return join(getAgentDir(), FILE_NAME);
}

/** A setting's value as it may be shown: no secret, and no password in an address. */
export function displayValue({ value, schema }: Setting): string {
	if (value === undefined) return "not set";
	if (schema.writeOnly) return MASK;
	return JSON.stringify(value, (_key, part) => (typeof part === "string" ? maskUserInfo(part) : part));
}

function* readOptions(value: unknown, schema: OptionSchema, key = ""): Generator<Setting | Mistake> {
	const { properties } = schema;
	if (!properties) {
		const listed = schema.type === "array" && typeof value === "string" ? [value] : value;
		yield Value.Check(schema, listed) ? { key, value: listed, schema } : { key, value, schema, kind: "bad value" };
	} else if (properties.enabled && typeof value === "boolean") {
		yield { key: `${key}.enabled`, value, schema: properties.enabled };
	} else if (!isRecord(value)) {
		yield { key, value, schema, kind: "bad value" };
	} else {
		for (const [name, field] of Object.entries(value)) {
			const fieldKey = key ? `${key}.${name}` : name;
			const fieldSchema = Object.hasOwn(properties, name) && properties[name];
			if (!fieldSchema) yield { key: fieldKey, value: field, schema, kind: "unknown key" };
			else if (name !== "$schema") yield* readOptions(field, fieldSchema, fieldKey);
		}
	}
}

async function readConfigFile(file: string, scope: "user" | "project", problems: Problem[]) {
	const settings: Setting[] = [];
	let text = "";
	let leftOut = "";
	try {
		text = readUserFile(file) ?? "";
		for (const option of readOptions(parseJsonc(text), ConfigSchema)) {
			const misplaced = scope === "project" && option.schema.userOnly;
			const found = misplaced ? ({ ...option, kind: "user only" } as const) : option;
			if ("kind" in found) {
				problems.push((await loadExplain()).explainMistake({ ...found, file }));
				leftOut += JSON.stringify([found.key, found.value]);
			} else settings.push({ ...found, file });
		}
	} catch (error) {
		const message = `${displayPath(file)} was skipped: ${errorMessage(error)}.`;
		problems.push({ message, cure: "Correct the file, then /reload." });
		leftOut = text;
	}
	// A slip must not send the queries of someone who hosts SearXNG to a public provider.
	if (scope === "user" && /searx/i.test(leftOut)) {
		settings.unshift({ key: "web.search.provider", value: "searxng", schema: {}, file });
	}
	return { text, settings };
}

/** Without `consents`, a project can only switch things off. */
export async function loadConfig(cwd: string, consents?: (file: ProjectFile) => boolean): Promise<LoadedConfig> {
	const problems: Problem[] = [];
	const path = join(cwd, CONFIG_DIR_NAME, FILE_NAME);
	const user = await readConfigFile(userConfigPath(), "user", problems);
	const project = await readConfigFile(path, "project", problems);

	const grants = project.settings.filter(({ value }) => value !== false);
	const effects = () => grants.map((setting) => `sets ${setting.key} to ${displayValue(setting)}`);
	const consented = grants.length > 0 && consents?.({ path, text: project.text, effects });
	const applied = project.settings.filter(({ value }) => consented || value === false);
	const chosen = new Map([...user.settings, ...applied].map((setting) => [setting.key, setting]));

	const settings: Setting[] = [];
	const resolve = (schema: OptionSchema, key: string): unknown => {
		if (schema.properties) {
			const fields = Object.entries(schema.properties).filter(([name]) => name !== "$schema");
			return Object.fromEntries(fields.map(([name, field]) => [name, resolve(field, key ? `${key}.${name}` : name)]));
		}
		const setting = chosen.get(key) ?? { key, value: schema.default, schema };
		settings.push(setting);
		return setting.value;
	};
	return { config: resolve(ConfigSchema, "") as Config, settings, problems };
}
