/** Pages of the last hour. They stay in memory, so nothing private that was read is left on disk. */
import { randomBytes } from "node:crypto";
import { safeLine } from "../../core/text.ts";
import type { Page } from "./page.ts";

const KEEP_MS = 60 * 60 * 1000;
const MAX_CHARS = 32_000_000;
/** What a page and each of its anchors cost beside their text, counted as characters. */
const PAGE_CHARS = 2000;
const ANCHOR_CHARS = 50;
const MAX_TITLE_CHARS = 300;

export interface CachedPage extends Page {
	id: string;
	/** The URL that was asked for, without its fragment unless that is a route. */
	key: string;
	fetchedAt: number;
}

const sizeOf = ({ text, anchors, image }: Page): number =>
	PAGE_CHARS + text.length + anchors.size * ANCHOR_CHARS + (image?.data.length ?? 0);

export class PageCache {
	/** By id, least recently used first. */
	private readonly pages = new Map<string, CachedPage>();
	/** The id of the last download of each key. */
	private readonly newestIds = new Map<string, string>();
	private readonly maxChars: number;

	constructor(maxChars = MAX_CHARS) {
		this.maxChars = maxChars;
	}

	/** A new download of a URL gets a new id, so that offsets into the old one stay true. */
	add(key: string, page: Page): CachedPage {
		const title = safeLine(page.title.slice(0, MAX_TITLE_CHARS));
		// A string that was sliced from the HTML would keep all of the HTML alive.
		const copies = structuredClone({ title, anchors: page.anchors });
		const cached = { ...page, ...copies, key, id: randomBytes(4).toString("hex"), fetchedAt: Date.now() };
		let size = [...this.pages.values(), cached].reduce((sum, item) => sum + sizeOf(item), 0);
		for (const old of this.pages.values()) {
			if (size <= this.maxChars && isCurrent(old)) continue;
			this.pages.delete(old.id);
			if (this.newestIds.get(old.key) === old.id) this.newestIds.delete(old.key);
			size -= sizeOf(old);
		}
		this.pages.set(cached.id, cached);
		this.newestIds.set(key, cached.id);
		return cached;
	}

	byId(id: string): CachedPage | undefined {
		const page = this.pages.get(id);
		this.pages.delete(id);
		if (!page || !isCurrent(page)) return undefined;
		this.pages.set(id, page);
		return page;
	}

	byKey(key: string): CachedPage | undefined {
		return this.byId(this.newestIds.get(key) ?? "");
	}
}

const isCurrent = ({ fetchedAt }: CachedPage): boolean => Date.now() - fetchedAt < KEEP_MS;
