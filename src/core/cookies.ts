const MAX_COOKIES = 50;

/** Cookies in memory. Each goes back only to the origin that set it, whatever its `Domain` and `Path` say. */
export class CookieJar {
	private readonly byOrigin = new Map<string, Map<string, string>>();

	/** `lines` are a response's `Set-Cookie` headers. */
	store(url: URL, lines: string[]): void {
		const cookies = this.byOrigin.get(url.origin) ?? new Map<string, string>();
		this.byOrigin.set(url.origin, cookies);
		for (const line of lines) {
			const [, name, value = ""] = /^\s*([^=;\s]+)\s*=([^;]*)/.exec(line) ?? [];
			if (!name) continue;
			cookies.delete(name);
			if (!hasExpired(line) && cookies.size < MAX_COOKIES) cookies.set(name, value.trim());
		}
	}

	/** The value of the `Cookie` header, which is empty if there is nothing to send. */
	header(url: URL): string {
		return [...(this.byOrigin.get(url.origin) ?? [])].map(([name, value]) => `${name}=${value}`).join("; ");
	}
}

function hasExpired(line: string): boolean {
	const maxAge = /;\s*max-age=(-?\d+)/i.exec(line)?.[1];
	if (maxAge) return Number(maxAge) <= 0;
	return Date.parse(/;\s*expires=([^;]+)/i.exec(line)?.[1] ?? "") < Date.now();
}
