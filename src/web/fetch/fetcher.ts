/** `web_fetch`: finds the page in the cache or loads it, then hands out the part that was asked for. */
import { abortable } from "../../core/abortable.ts";
import type { Grant } from "../../core/contracts.ts";
import { advisedError, ToolError } from "../../core/errors.ts";
import { limitedQueue } from "../../core/serial.ts";
import type { WebCall, WebResult } from "../call.ts";
import type { HttpClient } from "../http/client.ts";
import { FIND_CHARS } from "../passages/find.ts";
import type { FetchArgs } from "../tools.ts";
import { accessPage, type Target } from "./access.ts";
import { type CachedPage, PageCache } from "./cache.ts";
import { hasScheme, parseUrl } from "./guard.ts";
import { hasRoute } from "./page.ts";
import { Permissions } from "./permissions.ts";
import { present } from "./present.ts";

/** A download stays in memory until it is converted, and a PDF may be 50 MB. */
const MAX_LOADS = 10;

interface Load {
	page: Promise<CachedPage>;
	waiting: number;
	abandon: AbortController;
}

export class Fetcher {
	cache = new PageCache();
	private loads = new Map<string, Load>();
	private rules = "";
	private readonly permissions = new Permissions();
	private readonly inTurn = limitedQueue(MAX_LOADS);
	private readonly http: HttpClient;

	constructor(http: HttpClient) {
		this.http = http;
	}

	async fetch(args: FetchArgs, call: WebCall): Promise<WebResult> {
		this.adopt(call.config);
		const { cacheId, offset = 0, limit = 0, find, fresh } = args;
		if (offset < 0 || limit < 0) throw new Error("Bad range: offset and limit count characters, from 0 up.");
		const { maxChars } = call.config.fetch;
		const usual = find === undefined ? maxChars : FIND_CHARS;
		const part = { offset, limit: Math.min(limit || usual, maxChars), find };
		if (args.url === undefined) return present(this.kept(cacheId, fresh), { ...part, fragment: "" });

		const url = parseUrl(args.url);
		const fragment = url.hash.slice(1);
		if (!hasRoute(url)) url.hash = "";
		const copy = cacheId !== undefined && (offset > 0 || find !== undefined) ? this.keptCopy(url, cacheId) : undefined;
		const cached = fresh ? undefined : (copy ?? this.cache.byKey(url.href));
		// Reading on must use the text that the offsets came from, however soon the server says that it changes.
		const isUsable = cached && (!cached.volatile || offset > 0);
		const page = isUsable ? cached : await this.load({ url, schemeGuessed: !hasScheme(args.url) }, call);
		const mayBeStale = offset === 0 || (page.volatile && !copy);
		return present(page, { ...part, fragment: sectionOf(page, fragment), reused: page === cached && mayBeStale });
	}

	/** What the user has allowed when asked. Taking one back also drops the pages that it let through. */
	grants(cwd: string): Grant[] {
		return this.permissions.grants(cwd).map(({ label, revoke }) => ({
			label,
			revoke: () => revoke().finally(() => this.forgetPages()),
		}));
	}

	/** The guard's rules change with the user's consent to a project. What the old ones let through is then dropped. */
	private adopt({ allowedHosts, allowFakeIp }: WebCall["config"]): void {
		const rules = JSON.stringify([allowedHosts, allowFakeIp]);
		if (rules === this.rules) return;
		this.rules = rules;
		this.forgetPages();
	}

	private forgetPages(): void {
		this.cache = new PageCache();
		this.loads = new Map();
	}

	/** Some models fill in both arguments. The id then says which copy of the URL they read on in. */
	private keptCopy(url: URL, cacheId: string): CachedPage | undefined {
		const page = this.cache.byId(cacheId);
		if (page && page.key !== url.href && page.url !== url.href) {
			throw advisedError("Bad call: that cacheId is of another page.", "Pass url or cacheId, not both.");
		}
		return page;
	}

	private kept(cacheId: string | undefined, fresh = false): CachedPage {
		if (cacheId === undefined) {
			throw new ToolError("Bad call: pass url, or the cacheId of an earlier result.", "Bad call: it has no url.");
		}
		if (fresh) throw new Error("Bad call: fresh downloads a page again, so pass its url in place of cacheId.");
		const page = this.cache.byId(cacheId);
		if (!page) {
			throw advisedError("Unknown cacheId: pages are kept for an hour, within one session.", "Pass the url again.");
		}
		return page;
	}

	/** Calls for one URL share one download, which stops when the last of them is cancelled. */
	private async load(target: Target, call: WebCall): Promise<CachedPage> {
		const { url } = target;
		call.signal.throwIfAborted();
		const { loads } = this;
		const load = loads.get(url.href) ?? this.start(target, call);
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

	private start(target: Target, call: WebCall): Load {
		const { cache } = this;
		const abandon = new AbortController();
		const loading = this.inTurn(() => {
			abandon.signal.throwIfAborted();
			return accessPage(target, { ...call, signal: abandon.signal }, this.http, this.permissions);
		});
		return { page: loading.then((page) => cache.add(target.url.href, page)), waiting: 0, abandon };
	}
}

/** The fragment to start reading at. A redirect can name it too. */
function sectionOf(page: CachedPage, asked: string): string {
	const fragment = asked || new URL(page.url).hash.slice(1);
	if (!page.rendered || !/^[/!]/.test(fragment)) return fragment;
	// The scripts have followed the route. Docsify names a section of it as `#/guide?id=install`.
	return /[?&]id=([^&]+)/.exec(fragment)?.[1] ?? "";
}
