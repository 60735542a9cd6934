/** Reads the user's and the project's `pi-essentials.json` files. */
import { join } from "node:path";
import { CONFIG_DIR_NAME, getAgentDir } from "@earendil-works/pi-coding-agent";
import { Value } from "typebox/value";
import { isRecord } from "../args.ts";
import type { Problem } from "../contracts.ts";
import { displayPath, parseJsonc, projectFolders, readUserFile } from "../files.ts";
import { lazy } from "../lazy.ts";
import { errorMessage } from "../text.ts";
import { ConfigSchema, type OptionSchema } from "./schema.ts";
import type { Mistake, Setting } from "./setting.ts";

const FILE_NAME = "pi-essentials.json";
const loadExplain = lazy(() => import("./explain.ts"));

export interface ConfigFile {
	path: string;
	scope: "user" | "project";
	/** Empty if there is no such file. */
	text: string;
	settings: Setting[];
	problems: Problem[];
	/** Whether the whole file was skipped. */
	isUnreadable: boolean;
}

const userConfigPath = (): string => join(getAgentDir(), FILE_NAME);

/** Every file that could apply in `cwd`; a later one wins. */
export function readConfigFiles(cwd: string): Promise<ConfigFile[]> {
	const inProject = projectFolders(cwd).map((folder) => join(folder, CONFIG_DIR_NAME, FILE_NAME));
	return Promise.all([
		readConfigFile(userConfigPath(), "user"),
		...inProject.map((path) => readConfigFile(path, "project")),
	]);
}

async function readConfigFile(path: string, scope: ConfigFile["scope"]): Promise<ConfigFile> {
	const file: ConfigFile = { path, scope, text: "", settings: [], problems: [], isUnreadable: false };
	let leftOut = "";
	try {
		file.text = readUserFile(path) ?? "";
		for (const option of readOptions(parseJsonc(file.text), ConfigSchema)) {
			const isMisplaced = scope === "project" && option.schema.userOnly;
			const found = isMisplaced ? ({ ...option, kind: "user only" } as const) : option;
			if ("kind" in found) {
				file.problems.push((await loadExplain()).explainMistake(found, path, userConfigPath()));
				leftOut += JSON.stringify([found.key, found.value]);
			} else file.settings.push({ ...found, file: path });
		}
	} catch (error) {
		const message = `${displayPath(path)} was skipped: ${errorMessage(error)}.`;
		file.problems.push({ message, cure: "Correct the file." });
		file.isUnreadable = true;
		leftOut = file.text;
	}
	// A slip must not send the queries of someone who hosts SearXNG to a public provider.
	if (scope === "user" && /searx/i.test(leftOut)) {
		file.settings.unshift({ key: "web.search.provider", value: "searxng", schema: {}, file: path });
	}
	return file;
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
