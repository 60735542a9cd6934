/** The patterns that users write for tools, servers and commands. */

const literally = (part: string): string => part.replace(/\W/g, "\\$&");

/**
 * Whether `text` fits a pattern in which `*` stands for any text. `sourceOf` gives the regular expression for a part
 * between stars, which must be of fixed length and have no groups. Each part takes its first place, so no pattern can
 * stall Pi.
 */
export function fitsStars(pattern: string, text: string, sourceOf = literally): boolean {
	const [first, ...parts] = pattern.split("*").map((part) => sourceOf(part));
	const last = parts.pop();
	// What a lookahead has captured is never tried again.
	const middle = parts.map((part, index) => `(?=(.*?${part}))\\${index + 1}`).join("");
	const end = last === undefined ? "" : `.*${last}`;
	return new RegExp(`^${first}${middle}${end}$`, "s").test(text);
}

/** {@link fitsStars}, where `?` also stands for any one character. */
export function fitsPattern(pattern: string, text: string): boolean {
	return fitsStars(pattern, text, (part) => part.split("?").map(literally).join("."));
}
