/** What one session's calls share, whether the main agent or a subagent makes them: connections, pages and the log. */
import type { AgentToolResult } from "@earendil-works/pi-coding-agent";
import type { Config } from "../core/config/schema.ts";
import { lazy } from "../core/lazy.ts";
import { errorMessage } from "../core/text.ts";
import type { Panel } from "../ui/panel.ts";
import { Activity, type Entry } from "./activity.ts";
import type { Fetcher } from "./fetch/fetcher.ts";
import { HttpClient, warmUp } from "./http/client.ts";
import type { FetchArgs, SearchArgs } from "./tools.ts";
import { type Details, fetchTarget } from "./view/cards.ts";

const loadSearch = lazy(() => import("./search/search.ts"));
const loadFetcher = lazy(() => import("./fetch/fetcher.ts"));

export interface Call {
	config: Config["web"];
	signal: AbortSignal;
	/** The subagent that made the call. */
	child?: string;
}

export type Result = AgentToolResult<Details>;

export class WebSession {
	readonly activity: Activity;
	private readonly http = new HttpClient();
	private fetcher: Fetcher | undefined;

	constructor(panel: Panel) {
		this.activity = new Activity(panel);
	}

	async preloadSearch(config: Call["config"]): Promise<void> {
		await (await loadSearch()).preload(config);
		await warmUp();
	}

	async preloadFetch(): Promise<void> {
		await (await loadFetcher()).preload();
		await warmUp();
	}

	search(args: SearchArgs, call: Call): Promise<Result> {
		return this.logged("search", `"${args.query}"`, call, async () =>
			(await loadSearch()).search(args, call, this.http),
		);
	}

	fetch(args: FetchArgs, call: Call): Promise<Result> {
		const url = args.url ?? this.fetcher?.cache.byId(args.cacheId ?? "")?.url;
		return this.logged("fetch", fetchTarget({ ...args, url }), call, async () => {
			const { Fetcher } = await loadFetcher();
			this.fetcher ??= new Fetcher(this.http);
			return this.fetcher.fetch(args, call);
		});
	}

	close(): void {
		this.http.close();
	}

	private async logged(kind: Entry["kind"], target: string, call: Call, work: () => Promise<Result>): Promise<Result> {
		const end = this.activity.begin(kind, target, call.child);
		try {
			const result = await work();
			end("done", result.details.outcome);
			return result;
		} catch (error) {
			const failure = call.signal.aborted ? new Error("Cancelled.") : error;
			end("failed", errorMessage(failure));
			throw failure;
		}
	}
}
