/** Gathers what `/essentials` shows. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Setting } from "../core/config/load.ts";
import type { ConsentState } from "../core/consent.ts";
import type { FeatureName, Problem } from "../core/contracts.ts";
import type { Host } from "../core/host.ts";
import { FEATURE_TOOLS } from "../core/rivals.ts";
import { errorMessage } from "../core/text.ts";
import type { RegisteredFeatures } from "./index.ts";

export interface FeatureReport {
	name: FeatureName;
	on: boolean;
	/** The file that turned it off; absent when it is on or stands back for another extension. */
	offBy?: string;
	facts: [label: string, value: string][];
}

export interface FileReport {
	path: string;
	state: ConsentState;
	effects: string[];
}

export interface Report {
	cwd: string;
	features: FeatureReport[];
	files: FileReport[];
	problems: Problem[];
	settings: Setting[];
}

export async function gatherReport(host: Host, registered: RegisteredFeatures, ctx: ExtensionContext): Promise<Report> {
	const features: FeatureReport[] = [];
	const failures: Problem[] = [];
	for (const name of Object.keys(FEATURE_TOOLS) as FeatureName[]) {
		const enabled = host.settings.find(({ key }) => key === `${name}.enabled`);
		const feature = enabled?.value ? registered[name] : undefined;
		const facts = await feature?.status?.(ctx).catch((error: unknown) => {
			failures.push({ message: `${name}: ${errorMessage(error)}`, cure: "Correct the cause, then /reload." });
			return [];
		});
		features.push({ name, on: !!feature, offBy: enabled?.value ? undefined : enabled?.file, facts: facts ?? [] });
	}
	const files = await Promise.all(
		[...host.consent.files.values()].map(async ({ path, state, effects }) => ({
			path,
			state,
			effects: await effects(),
		})),
	);
	const settings = host.settings.filter(({ key }) => !key.endsWith(".enabled"));
	return { cwd: ctx.cwd, features, files, problems: [...host.problems, ...failures], settings };
}
