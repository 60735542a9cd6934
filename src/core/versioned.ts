/** The version that everything we store carries, in a file or a session entry. */
import { type Fields, fieldsIn, isRecord } from "./args.ts";

/** Stored data that this release cannot open. */
export class FormatError extends Error {
	/** Whether a later release wrote it; else it is damaged. */
	readonly isNewer: boolean;

	constructor(message: string, isNewer: boolean) {
		super(message);
		this.isNewer = isNewer;
	}
}

export class Format<Data extends object> {
	private readonly version: number;
	private readonly field: string;

	/** `field` is the key that holds the version. */
	constructor(version: number, field = "version") {
		this.version = version;
		this.field = field;
	}

	/** `data` as it is to be stored. */
	stamp(data: Data): Fields {
		return { [this.field]: this.version, ...data };
	}

	/** The stored data without its version, or a {@link FormatError}. Its fields are the caller's to check. */
	open(stored: unknown): Data {
		const { [this.field]: version, ...data } = fieldsIn(stored);
		if (version === this.version) return data as Data;
		const isNewer = typeof version === "number" && version > this.version;
		throw new FormatError(`its format is version ${version}, not ${this.version}`, isNewer);
	}

	/** For data that can be done without, such as a cache. */
	tryOpen(stored: unknown): Data | undefined {
		return isRecord(stored) && stored[this.field] === this.version ? this.open(stored) : undefined;
	}
}
