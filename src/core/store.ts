/** The JSON files in which we keep the user's choices and our own records. */
import type { Fields } from "./args.ts";
import { displayPath, parseJsonc, readUserFile, withFileLock, writeAtomic } from "./files.ts";
import { errorMessage } from "./text.ts";
import { Format } from "./versioned.ts";

/** A versioned JSON file that several Pi processes share. One that is damaged or newer is an error, never replaced. */
export class Store<Data extends object> {
	readonly path: string;
	private readonly format: Format<Data>;
	private readonly empty: Data;

	constructor(path: string, version: number, empty: Data) {
		this.path = path;
		this.format = new Format(version);
		this.empty = empty;
	}

	read(): Data {
		try {
			const text = readUserFile(this.path);
			const data = text?.trim() ? (this.format.open(parseJsonc(text)) as Fields) : {};
			const kind = (value: unknown): string => Object.prototype.toString.call(value);
			for (const [key, value] of Object.entries(this.empty)) {
				if (key in data && kind(data[key]) !== kind(value)) throw new Error(`"${key}" is damaged`);
			}
			return { ...structuredClone(this.empty), ...data };
		} catch (error) {
			const cure = "Update pi-essentials if a newer release wrote it; else repair or delete it.";
			throw new Error(`Cannot read ${displayPath(this.path)}: ${errorMessage(error)}. ${cure}`, { cause: error });
		}
	}

	/** `change` edits the latest data in place. */
	update(change: (data: Data) => void): Promise<void> {
		return withFileLock(this.path, async () => {
			const data = this.read();
			change(data);
			await this.write(data);
		});
	}

	/** Replaces the file without reading or locking it, for one that has a single writer. */
	write(data: Data): Promise<void> {
		return writeAtomic(this.path, `${JSON.stringify(this.format.stamp(data), null, "\t")}\n`);
	}
}
