/** `web_fetch`: finds the page in the cache or loads it, then hands out the part that was asked for. */

import { abortable } from "../../core/abortable.ts";
import type { Call, Result } from "../call.ts";
import type { HttpClient } from "../http/client.ts";
import { FIND_CHARS } from "../passages/find.ts";
import type { FetchArgs } from "../tools.ts";
import { type CachedPage, PageCache } from "./cache.ts";
import { checkUrl, parseUrl } from "./guard.ts";
import { loadPage } from "./load.ts";
import { present } from "./present.ts";

interface Load {
	page: Promise<CachedPage>;
	waiting: number;
	abandon: AbortController;
}

export class Fetcher {
	cache = new PageCache();
	private loads = new Map<string, Load>();
	private rules = "";
	private readonly http: HttpClient;

	constructor(http: HttpClient) {
		this.http = http;
	}

	async fetch(args: FetchArgs, call: Call): Promise<Result> {
		this.adopt(call.config);
		const { cacheId, offset = 0, limit = 0, find, fresh } = args;
		if (offset < 0 || limit < 0) throw new Error("Bad range: offset and limit count characters, from 0 up.");
		const { maxChars } = call.config.fetch;
		const usual = find === undefined ? maxChars : FIND_CHARS;
		const part = { offset, limit: Math.min(limit || usual, maxChars), find };
		if (args.url === undefined) return present(this.kept(cacheId, fresh), { ...part, fragment: "" });
		if (cacheId !== undefined) throw new Error("Bad call: pass url or cacheId, not both.");

		const url = parseUrl(args.url);
		checkUrl(url, call.config);
		const fragment = url.hash.slice(1);
		url.hash = "";
		const cached = fresh ? undefined : this.cache.byKey(url.href);
		// Reading on must use the text that the offsets came from, however soon the server says that it changes.
		const page = cached && (!cached.volatile || offset > 0) ? cached : await this.load(url, call);
		// A redirect can name the section too.
		const section = fragment || new URL(page.url).hash.slice(1);
		return present(page, { ...part, fragment: section, reused: page === cached && offset === 0 });
	}

	/** The guard's rules change with the user's consent to a project. What the old ones let through is then dropped. */
	private adopt({ allowedHosts, allowFakeIp }: Call["config"]): void {
		const rules = JSON.stringify([allowedHosts, allowFakeIp]);
		if (rules === this.rules) return;
		this.rules = rules;
		this.cache = new PageCache();
		this.loads = new Map();
	}

	private kept(cacheId: string | undefined, fresh = false): CachedPage {
		if (cacheId === undefined) throw new Error("Bad call: pass url, or the cacheId of an earlier result.");
		if (fresh) throw new Error("Bad call: fresh downloads a page again, so pass its url in place of cacheId.");
		const page = this.cache.byId(cacheId);
		if (!page) throw new Error("Unknown cacheId: pages are kept for an hour, within one session. Pass the url again.");
		return page;
	}

	/** Calls for one URL share one download, which stops when the last of them is cancelled. */
	private async load(url: URL, call: Call): Promise<CachedPage> {
		call.signal.throwIfAborted();
		const { loads } = this;
		const load = loads.get(url.href) ?? this.start(url, call);
		loads.set(url.href, load);
		load.waiting++;
		try {
			return await abortable(load.page, call.signal);
		} finally {
			if (--load.waiting === 0) {
				loads.delete(url.href);
				load.abandon.abort("abandoned");
			}
		}
	}

	private start(url: URL, call: Call): Load {
		const { cache } = this;
		const abandon = new AbortController();
		const loading = loadPage(url, { ...call, signal: abandon.signal }, this.http);
		return { page: loading.then((page) => cache.add(url.href, page)), waiting: 0, abandon };
	}
}
