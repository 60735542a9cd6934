/**
 * What the main agent's model was last sent. Pi shows extensions the messages before two last steps, which are repeated
 * here: it leaves out the declarations of hidden tools, and puts a prompt that an extension forced in front.
 */
import { getCurrentSystemMessage, type Message } from "@earendil-works/pi-ai";
import {
	type BuildSystemPromptOptions,
	convertToLlm,
	type ExtensionAPI,
	type Skill,
} from "@earendil-works/pi-coding-agent";

export class LastRequest {
	/** What the system prompt was built from. Later handlers edit this same object. */
	prompt: BuildSystemPromptOptions | undefined;
	private shown: Parameters<typeof convertToLlm>[0] = [];

	constructor(pi: ExtensionAPI) {
		pi.on("before_agent_start", (event) => {
			this.prompt = event.systemPromptOptions;
		});
		pi.on("context_with_system", (event) => {
			this.shown = event.messages;
		});
		pi.on("agent_settled", () => {
			this.shown = [];
		});
	}

	/** Empty while the agent is idle. `alsoHidden` names tools that may have been hidden since its run began. */
	messages(alsoHidden: string[] = []): Message[] {
		const hidden = [...(this.prompt?.hiddenTools ?? []), ...alsoHidden];
		const messages = convertToLlm(this.shown).map((message) => withoutTools(message, hidden));
		const forced = this.prompt?.forceSystemPrompt;
		const current = getCurrentSystemMessage(messages);
		if (forced === undefined || !current) return messages;
		const head: Message = { role: "system", content: forced, toolsAdded: current.toolsAdded, timestamp: 0 };
		return [head, ...messages.filter(({ role }) => role !== "system")];
	}
}

function withoutTools(message: Message, hidden: string[]): Message {
	if (message.role !== "system") return message;
	const isShown = ({ name }: { name: string }): boolean => !hidden.includes(name);
	return {
		...message,
		toolsAdded: message.toolsAdded?.filter(isShown),
		toolsRemoved: message.toolsRemoved?.filter(isShown),
	};
}

/** The skills, less those that an extension took out of the prompt, as a permission rule does. It knows Pi's markup. */
export function shownSkills({ skills = [], forceSystemPrompt: shown }: Partial<BuildSystemPromptOptions>): Skill[] {
	if (shown === undefined) return skills;
	return skills.filter(({ name, disableModelInvocation }) => disableModelInvocation || shown.includes(`>${name}<`));
}
