/** The skills that an agent's file names, which its child starts with in full. */
import { type Skill, stripFrontmatter } from "@earendil-works/pi-coding-agent";
import { readUserFile } from "../../core/files.ts";
import type { Agent } from "./file.ts";

interface AgentSkills {
	/** The text of each skill that it names. */
	texts: string[];
	/** The skills that it is told of, to read when it needs them. */
	listed: Skill[];
	missing: string[];
}

export function skillsOf({ skills: names, deniedTools }: Agent, available: Skill[]): AgentSkills {
	const mayUseSkills = !deniedTools.some((tool) => /^skills?$/.test(tool));
	if (!names) return { texts: [], listed: mayUseSkills ? available : [], missing: [] };
	const texts: string[] = [];
	const missing: string[] = [];
	for (const name of new Set(names)) {
		// Claude Code puts the plugin's name in front.
		const skill = available.find((known) => known.name === name.replace(/^.*:/, ""));
		const text = skill && readUserFile(skill.filePath);
		if (!skill || text === undefined) missing.push(name);
		else texts.push(`<skill name="${skill.name}" folder="${skill.baseDir}">\n${stripFrontmatter(text)}\n</skill>`);
	}
	return { texts, listed: [], missing };
}
