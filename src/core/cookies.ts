import { isIP } from "node:net";

const MAX_COOKIES = 100;

interface Cookie {
	name: string;
	value: string;
	/** The host and port that set it, or `.a.com` for a domain and all under it. */
	scope: string;
	path: string;
	secure: boolean;
}

/**
 * Cookies in memory. Each goes back to the host and port that set it, or to the `Domain` around that host that it names.
 * One without a `Path` is for every path.
 */
export class CookieJar {
	private readonly cookies = new Map<string, Cookie>();

	/** `lines` are a response's `Set-Cookie` headers. */
	store(url: URL, lines: string[]): void {
		for (const line of lines) {
			const cookie = parseCookie(url, line);
			if (!cookie) continue;
			const key = JSON.stringify([cookie.name, cookie.scope, cookie.path]);
			this.cookies.delete(key);
			if (!hasExpired(line) && this.cookies.size < MAX_COOKIES) this.cookies.set(key, cookie);
		}
	}

	/** The value of the `Cookie` header, which is empty if there is nothing to send. */
	header(url: URL): string {
		const due = [...this.cookies.values()].filter((cookie) => isFor(url, cookie));
		return due.map(({ name, value }) => `${name}=${value}`).join("; ");
	}
}

function parseCookie(url: URL, line: string): Cookie | undefined {
	const [, name, value = ""] = /^\s*([^=;\s]+)\s*=([^;]*)/.exec(line) ?? [];
	if (!name) return undefined;
	const domain = attributeOf(line, "domain")?.toLowerCase().replace(/^\./, "");
	const isShared = domain?.includes(".") && !isIP(url.hostname) && `.${url.hostname}`.endsWith(`.${domain}`);
	const path = attributeOf(line, "path");
	return {
		name,
		value: value.trim(),
		scope: isShared ? `.${domain}` : url.host,
		path: path?.startsWith("/") ? path.replace(/\/?$/, "/") : "/",
		secure: url.protocol === "https:" && /;\s*secure\s*(;|$)/i.test(line),
	};
}

function isFor(url: URL, { scope, path, secure }: Cookie): boolean {
	const inScope = scope.startsWith(".") ? `.${url.hostname}`.endsWith(scope) : url.host === scope;
	return inScope && `${url.pathname}/`.startsWith(path) && (!secure || url.protocol === "https:");
}

function attributeOf(line: string, name: string): string | undefined {
	return new RegExp(`;\\s*${name}\\s*=([^;]*)`, "i").exec(line)?.[1]?.trim();
}

function hasExpired(line: string): boolean {
	const maxAge = attributeOf(line, "max-age");
	if (maxAge) return Number(maxAge) <= 0;
	return Date.parse(attributeOf(line, "expires") ?? "") < Date.now();
}
