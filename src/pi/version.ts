/** The oldest Pi that has all that we use: tool exposure and nested calls. */
const OLDEST = { major: 1, minor: 11 };

/** What to tell the user if Pi `version` is too old; else undefined. */
export function tooOld(version: string): string | undefined {
	const [major = 0, minor = 0] = version.split(".").map(Number);
	if (major > OLDEST.major || (major === OLDEST.major && minor >= OLDEST.minor)) return undefined;
	return `pi-essentials is off: it needs Pi ${OLDEST.major}.${OLDEST.minor} or later, and this is ${version}. Run "pi update".`;
}
