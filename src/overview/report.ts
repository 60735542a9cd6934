/** Gathers what `/essentials` shows. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Setting } from "../core/config/setting.ts";
import type { ConsentState } from "../core/consent.ts";
import type { FeatureName, Features, Grant, Problem } from "../core/contracts.ts";
import type { Host } from "../core/host.ts";
import { describeTakenTool, FEATURE_TOOLS } from "../core/rivals.ts";
import { errorMessage } from "../core/text.ts";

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

export interface Overview {
	cwd: string;
	features: FeatureReport[];
	files: FileReport[];
	grants: Grant[];
	problems: Problem[];
	settings: Setting[];
}

export async function gatherGrants(features: Features, ctx: ExtensionContext): Promise<Grant[]> {
	const lists = await Promise.all(Object.values(features).map((feature) => feature.grants?.(ctx) ?? []));
	return lists.flat();
}

export async function gatherOverview(host: Host, registered: Features, ctx: ExtensionContext): Promise<Overview> {
	const failures: Problem[] = [];
	function noteFailure(error: unknown): never[] {
		failures.push({ message: errorMessage(error), cure: "Correct the cause, then /reload." });
		return [];
	}

	const features: FeatureReport[] = [];
	for (const name of Object.keys(FEATURE_TOOLS) as FeatureName[]) {
		const enabled = host.settings.find(({ key }) => key === `${name}.enabled`);
		const feature = enabled?.value ? registered[name] : undefined;
		const status = (await feature?.status?.(ctx).catch(noteFailure)) ?? [];
		const offBy = enabled?.value ? undefined : enabled?.file;
		features.push({ name, on: !!feature, offBy, facts: [...takenTools(host, name), ...status] });
	}
	const files: FileReport[] = [];
	for (const { path, state, effects } of host.consent.files.values()) {
		files.push({ path, state, effects: await effects() });
	}
	const grants = await gatherGrants(registered, ctx).catch(noteFailure);
	const settings = host.settings.filter(({ key }) => !key.endsWith(".enabled"));
	return { cwd: ctx.cwd, features, files, grants, problems: [...host.problems, ...failures], settings };
}

function takenTools({ tools }: Host, feature: FeatureName): FeatureReport["facts"] {
	return [...tools.taken]
		.filter(([tool]) => FEATURE_TOOLS[feature].includes(tool))
		.map(([tool, owner]) => [`Our ${tool}`, describeTakenTool(tool, owner)]);
}
