/**
 * Carries integers beyond 2^53 through Pi, which rounds them. The model sends the digits as a string, Pi's checks see
 * the nearest number, and the server gets the digits as a JSON number.
 */
import { AsyncLocalStorage } from "node:async_hooks";
import { type Fields, isRecord } from "../../core/args.ts";
import { advisedError } from "../../core/errors.ts";
import type { LargeInteger } from "../catalog/arguments.ts";

/** The digits of the running `mcp` call, by their path in its arguments. */
const digitsByPath = new AsyncLocalStorage<Map<string, string>>();
const { rawJSON } = JSON as unknown as { rawJSON(text: string): unknown };

export const carryingLargeIntegers = <T>(call: () => T): T => digitsByPath.run(new Map(), call);

export const setAsideLargeInteger: LargeInteger = (digits, path) => {
	const carried = digitsByPath.getStore();
	if (!carried) {
		throw advisedError(`${path} would be rounded.`, "Make this call through the mcp tool, which keeps it exact.");
	}
	carried.set(path, digits);
	return Number(digits);
};

export function restoreLargeIntegers(args: Fields): Fields {
	const carried = digitsByPath.getStore();
	function restore(value: unknown, path: string): unknown {
		const digits = carried?.get(path);
		if (digits && value === Number(digits)) return rawJSON(digits);
		if (Array.isArray(value)) return value.map((item, index) => restore(item, `${path}.${index}`));
		if (!isRecord(value)) return value;
		return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, restore(field, `${path}.${key}`)]));
	}
	return carried?.size ? (restore(args, "args") as Fields) : args;
}
