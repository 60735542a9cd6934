/** The real CLI loads the bundle, so every run of the tests starts by bringing it up to date. */
export async function setup() {
	await import("../scripts/build.ts");
}
