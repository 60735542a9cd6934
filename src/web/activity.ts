/** The log of a session's searches and fetches, which the panel and `/web` show. */
import { safeLine } from "../core/text.ts";

const MAX_ENTRIES = 100;
const MAX_TEXT_CHARS = 1000;

export interface ActivityEntry {
	kind: "search" | "fetch";
	target: string;
	child?: string;
	state: "running" | "done" | "failed";
	/** Such as `5 hits`, or the summary of a failure. */
	outcome: string;
	ms: number;
}

type EndEntry = (state: ActivityEntry["state"], outcome: string) => void;

const oneLine = (text: string): string => safeLine(text.slice(0, MAX_TEXT_CHARS));

export class Activity {
	/** Newest first. */
	entries: ActivityEntry[] = [];
	private readonly onChange: () => void;

	constructor(onChange: () => void) {
		this.onChange = onChange;
	}

	get busy(): boolean {
		return this.entries.some(({ state }) => state === "running");
	}

	/** Logs a call as running, and returns how to end it. */
	begin({ kind, target, child }: Pick<ActivityEntry, "kind" | "target" | "child">): EndEntry {
		const started = performance.now();
		const entry: ActivityEntry = {
			kind,
			target: oneLine(target),
			child: child && oneLine(child),
			state: "running",
			outcome: "",
			ms: 0,
		};
		this.entries = [entry, ...this.entries.slice(0, MAX_ENTRIES - 1)];
		this.onChange();
		return (state, outcome) => {
			Object.assign(entry, { state, outcome: oneLine(outcome), ms: performance.now() - started });
			this.onChange();
		};
	}

	clear(): void {
		this.entries = [];
		this.onChange();
	}
}
