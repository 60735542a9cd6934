/**
 * The rows that a Next.js page streams through `self.__next_f.push([1, "…"])`. The format is React's own and private:
 * `id:JSON` up to a line feed, or `id:T<length in bytes>,` and raw text, with both numbers in hex.
 */

export interface Flight {
	rows: Map<string, unknown>;
	/** The rows that no other points at, in order. */
	roots: string[];
}

const PUSH = /self\.__next_f\.push\(\s*\[\s*1\s*,\s*"/g;
const ROW_START = /^([\da-f]*):(?:T([\da-f]+),)?/;
/** A whole row, which may come later (`L`, `@`) or be a Map or Set (`Q`, `W`). */
const ROW_REFERENCE = /"\$[L@QW]?([\da-f]+)"/g;
const REFERENCE = /^\$[L@QW]?([\da-f]+)((?::[^:]+)*)$/;
/** Where an element, `["$", type, key, props]`, has its props. */
const PROPS = 3;
const MAX_HOPS = 4;

export function flightRows(scripts: string[]): Flight {
	const stream = Buffer.from(scripts.map(pushedText).join(""));
	const rows = new Map<string, unknown>();
	const referenced = new Set<string | undefined>();
	for (let at = 0; at < stream.length; ) {
		const [prefix = "", id = "", textBytes] = ROW_START.exec(stream.toString("latin1", at, at + 32)) ?? [];
		const start = at + prefix.length;
		if (textBytes) {
			at = start + Number.parseInt(textBytes, 16);
			rows.set(id, stream.toString("utf8", start, Math.min(at, stream.length)));
			continue;
		}
		const lineEnd = stream.indexOf("\n", start);
		at = lineEnd < 0 ? stream.length : lineEnd + 1;
		const payload = stream.toString("utf8", start, at);
		// Rows of other kinds, such as a module to load, start with a capital letter.
		if (!/^[[{"]/.test(payload)) continue;
		rows.set(id, parseJson(payload));
		for (const [, target] of payload.matchAll(ROW_REFERENCE)) referenced.add(target);
	}
	return { rows, roots: [...rows.keys()].filter((id) => !referenced.has(id)) };
}

/** What a string that starts with `$` stands for: a row as in `$L1f`, a part of one as in `$1f:props:children`, or text. */
export function resolve(reference: string, rows: Flight["rows"], hops = 0): unknown {
	if (reference.startsWith("$$")) return reference.slice(1);
	const [, id = "", path = ""] = REFERENCE.exec(reference) ?? [];
	let value = rows.get(id);
	for (const key of path.split(":").slice(1)) {
		if (typeof value === "string" && hops < MAX_HOPS) value = resolve(value, rows, ++hops);
		if (typeof value !== "object" || value === null) return undefined;
		value = Reflect.get(value, key === "props" && Array.isArray(value) ? PROPS : key);
	}
	return value;
}

/** The strings that one script pushes, joined. */
function pushedText(script: string): string {
	let text = "";
	let end = 0;
	for (const { 0: call, index } of script.matchAll(PUSH)) {
		if (index < end) continue;
		const start = index + call.length - 1;
		end = start + 1;
		while (end < script.length && script[end] !== '"') end += script[end] === "\\" ? 2 : 1;
		text += parseJson(script.slice(start, end + 1)) ?? "";
	}
	return text;
}

/** Nothing, for what is not JSON: a page's data is often cut short or broken. */
export function parseJson(text: unknown): unknown {
	try {
		return JSON.parse(String(text));
	} catch {
		return undefined;
	}
}
