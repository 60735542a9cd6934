/** The session's providers, sign-ins and virtual models, for another SDK session to share. */
import { type ExtensionContext, ModelRuntime } from "@earendil-works/pi-coding-agent";

/** Reads a private field. A facade over the registry's public methods would break virtual models. */
export function modelRuntimeOf({ modelRegistry }: Pick<ExtensionContext, "modelRegistry">): ModelRuntime {
	const runtime: unknown = Reflect.get(modelRegistry, "runtime");
	if (runtime instanceof ModelRuntime) return runtime;
	throw new Error('This Pi does not share its models. Update pi-essentials, or set subagents.runner to "process".');
}

/** Whether an extension routes the model to others. Pi does not export the name of that API. */
export const isVirtual = ({ api }: { api: string }): boolean => api === "pi-virtual";
