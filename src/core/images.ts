const SIGNATURES: [type: string, start: RegExp][] = [
	["image/png", /^\x89PNG\r\n/],
	["image/jpeg", /^\xff\xd8\xff/],
	["image/gif", /^GIF8[79]a/],
	["image/webp", /^RIFF.{4}WEBP/s],
];

/** The type of an image that models can see, from its first bytes. A wrong label makes a provider refuse the request. */
export function imageType(bytes: Buffer): string | undefined {
	const head = bytes.toString("latin1", 0, 12);
	return SIGNATURES.find(([, start]) => start.test(head))?.[0];
}
