/** Which settings are in force: the files' values over the defaults, and what an edit changes. */
import { isDeepStrictEqual } from "node:util";
import type { ProjectFile } from "../consent.ts";
import type { ConfigFile } from "./load.ts";
import { type Config, ConfigSchema, type OptionSchema } from "./schema.ts";
import { displayValue, type Setting } from "./setting.ts";

export interface ResolvedConfig {
	config: Config;
	/** One for every option, in the schema's order. */
	settings: Setting[];
}

export interface SettingChange {
	before: Setting;
	after: Setting;
}

type Consents = (file: ProjectFile) => boolean;

/** Without `consents`, a project can only switch things off. A `declined` change keeps its earlier value. */
export function resolveConfig(
	files: ConfigFile[],
	consents?: Consents,
	declined: SettingChange[] = [],
): ResolvedConfig {
	const written = files.flatMap((file) => allowedSettings(file, consents));
	const settings: Setting[] = [];

	function resolve(schema: OptionSchema, key: string): unknown {
		if (schema.properties) {
			const fields = Object.entries(schema.properties).filter(([name]) => name !== "$schema");
			return Object.fromEntries(fields.map(([name, field]) => [name, resolve(field, key ? `${key}.${name}` : name)]));
		}
		const given = written.filter((setting) => setting.key === key);
		const last = given.at(-1) ?? { key, value: schema.default, schema };
		// A map has the entries of every file.
		const wanted = schema.patternProperties
			? { ...last, value: Object.assign({}, ...given.map(({ value }) => value)) }
			: last;
		const refusal = declined.find(({ after }) => after.key === key && isDeepStrictEqual(after.value, wanted.value));
		const setting = refusal?.before ?? wanted;
		settings.push(setting);
		return setting.value;
	}

	return { config: resolve(ConfigSchema, "") as Config, settings };
}

function allowedSettings({ path, scope, text, settings }: ConfigFile, consents?: Consents): Setting[] {
	const grants = settings.filter(({ value }) => value !== false);
	if (scope === "user" || grants.length === 0) return settings;
	const effects = (): string[] => grants.map((setting) => `sets ${setting.key} to ${displayValue(setting)}`);
	return consents?.({ path, text, effects }) ? settings : settings.filter(({ value }) => value === false);
}

export function changedSettings(earlier: ResolvedConfig, later: ResolvedConfig): SettingChange[] {
	return later.settings.flatMap((after, index) => {
		const before = earlier.settings[index];
		return before && !isDeepStrictEqual(before.value, after.value) ? [{ before, after }] : [];
	});
}

/** Whether a change could let the model do more, spend more or send data elsewhere. In doubt, it could. */
export function givesMorePower({ before, after }: SettingChange): boolean {
	if (after.schema.harmless || after.value === false) return false;
	const [was, now] = [before.value, after.value];
	if (typeof was === "number" && typeof now === "number") {
		// For some limits 0 means none.
		return now > was || now === 0;
	}
	if (after.schema.type === "array" && Array.isArray(was) && Array.isArray(now)) {
		return now.some((item) => !was.includes(item));
	}
	return true;
}

export function describeChange({ before, after }: SettingChange): string {
	return `${after.key}: ${displayValue(before)} → ${displayValue(after)}`;
}
