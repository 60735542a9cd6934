/**
 * Pi's check of a tool's arguments drops a `null` that the schema does not list, which to a server can mean "clear this
 * field". It lets `undefined` through with its key, so a null passes as that and is put back afterwards.
 */

/** Stands for a null from `prepareArguments` until {@link restoreNulls}. Only for an optional property. */
export const PASSING_NULL = undefined;

export function restoreNulls<Value>(value: Value): Value {
	if (value === PASSING_NULL) return null as Value;
	if (typeof value !== "object" || value === null) return value;
	if (Array.isArray(value)) return value.map(restoreNulls) as Value;
	return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, restoreNulls(field)])) as Value;
}
