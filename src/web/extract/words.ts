/** Matching the words of class names and of short labels. */

/** Classes that give a state, a topic or a style, and not the element's part in the page. */
const MODIFIER =
	/^(?:has|no|not|with|without|is|tag|category|topic|language|lang|bg|decoration|product_cat|product_tag)[-_]|[:[/]/;
/** What a build adds to a name, as in `Card_title__AdGy0`. It may spell a word by chance. */
const HASH = /__(?=\S{0,5}[A-Z\d])[\w-]{5,6}(?!\S)/g;

/** A class or id in the form that `anyWord` matches, as in `post-footer user-extras`. */
export function wordsOfName(names: string): string {
	return names
		.slice(0, 500)
		.replace(HASH, "")
		.split(/\s+/)
		.filter((name) => !MODIFIER.test(name))
		.join(" ")
		.replace(/([a-z])(?=[A-Z])|[_-]+/g, "$1-")
		.toLowerCase();
}

/** Matches a name that holds one of these patterns, which are set apart by whitespace, as whole words. */
export function anyWord(list: string): RegExp {
	return new RegExp(`(?:^|[ -])(?:${list.split(/\s+/).join("|")})(?=[ -]|$)`);
}

/** Matches a text that is one of these patterns, which are set apart by semicolons, and nothing else. */
export function anyLabel(list: string): RegExp {
	return new RegExp(`^(?:${list.split(/\s*;\s*/).join("|")})[\\s.…?:!»→|]*$`, "i");
}

/** A page repeats its names, so each is read once. */
export function remembering<Value>(read: (names: string) => Value): (names?: string) => Value | undefined {
	const known = new Map<string, Value>();
	return (names) => {
		if (!names) return undefined;
		if (!known.has(names)) known.set(names, read(names));
		return known.get(names);
	};
}
