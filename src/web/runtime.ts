/** What one session's calls share, whether the main agent or a subagent makes them: connections, pages and the log. */
import { errorMessage } from "../core/text.ts";
import type { Panel } from "../ui/panel.ts";
import { Activity, type Entry } from "./activity.ts";
import type { Call, Result } from "./call.ts";
import { Fetcher } from "./fetch/fetcher.ts";
import { HttpClient } from "./http/client.ts";
import { search } from "./search/search.ts";
import type { FetchArgs, SearchArgs } from "./tools.ts";
import { fetchTarget } from "./view/cards.ts";

export { describeChain } from "./search/chain.ts";

export class WebRuntime {
	readonly activity: Activity;
	private readonly http = new HttpClient();
	private readonly fetcher = new Fetcher(this.http);

	constructor(panel: Panel) {
		this.activity = new Activity(panel);
	}

	search(args: SearchArgs, call: Call): Promise<Result> {
		return this.logged("search", `"${args.query}"`, call, () => search(args, call, this.http));
	}

	fetch(args: FetchArgs, call: Call): Promise<Result> {
		const url = args.url ?? this.fetcher.cache.byId(args.cacheId ?? "")?.url;
		return this.logged("fetch", fetchTarget({ ...args, url }), call, () => this.fetcher.fetch(args, call));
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
