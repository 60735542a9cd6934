/**
 * The one gate for a project's config, MCP and agent files. Pi calls a project trusted when it holds no file that Pi
 * itself knows, so its answer alone would let a cloned repository run commands.
 */
import { dirname, sep } from "node:path";
import {
	type ExtensionAPI,
	type ExtensionContext,
	getAgentDir,
	ProjectTrustStore,
} from "@earendil-works/pi-coding-agent";
import { piFlags } from "../pi/argv.ts";
import { statePath } from "./files.ts";
import { Store } from "./store.ts";
import { digest, errorMessage } from "./text.ts";

export interface ProjectFile {
	path: string;
	/** The very text that will be applied: approval is of this content. */
	text: string;
	/** What the file would do, a line each, such as `runs npx -y server`. Called only when the user is shown it. */
	effects(): string[] | Promise<string[]>;
}

/** `trusted`: Pi's own trust covers the project. `refused`: the user told Pi not to trust it. */
export type ConsentState = "trusted" | "approved" | "waiting" | "refused";

export class Consent {
	/** Every file that was asked about, by path. */
	readonly files = new Map<string, ProjectFile & { state: ConsentState }>();
	/** Why a saved decision could not be read. The answer is then no. */
	failure: string | undefined;
	private readonly approvals = new Store(statePath("approvals.json"), 1, { files: {} as Record<string, string> });
	private readonly pi: ExtensionAPI;
	private readonly ctx: ExtensionContext;
	private readonly folderStates = new Map<string, ConsentState>();

	constructor(pi: ExtensionAPI, ctx: ExtensionContext) {
		this.pi = pi;
		this.ctx = ctx;
	}

	/** Whether the file may apply. Do not ask about one that only switches things off. */
	allows(file: ProjectFile): boolean {
		let state: ConsentState = "waiting";
		try {
			// Trust in the folder where Pi started does not reach up to the repository's root.
			const folder = file.path.startsWith(this.ctx.cwd + sep) ? this.ctx.cwd : dirname(file.path);
			state = this.folderStates.get(folder) ?? this.decideForFolder(folder);
			this.folderStates.set(folder, state);
			if (state === "waiting" && this.approvals.read().files[file.path] === digest(file.text)) state = "approved";
		} catch (error) {
			this.failure = errorMessage(error);
		}
		this.files.set(file.path, { ...file, state });
		return state === "trusted" || state === "approved";
	}

	inState(...states: ConsentState[]): ProjectFile[] {
		return [...this.files.values()].filter(({ state }) => states.includes(state));
	}

	/** Only for the user's own yes, or for our own edit of a file that has it. */
	approve(files: Pick<ProjectFile, "path" | "text">[]): Promise<void> {
		return this.approvals.update((saved) => {
			for (const { path, text } of files) saved.files[path] = digest(text);
		});
	}

	revoke(files: Pick<ProjectFile, "path">[]): Promise<void> {
		return this.approvals.update((saved) => {
			for (const { path } of files) delete saved.files[path];
		});
	}

	private decideForFolder(folder: string): ConsentState {
		if (!this.ctx.isProjectTrusted()) return "refused";
		const trusted =
			piFlags().projectTrustOverride ||
			this.pi.getSettings().defaultProjectTrust === "always" ||
			new ProjectTrustStore(getAgentDir()).get(folder);
		return trusted ? "trusted" : "waiting";
	}
}
