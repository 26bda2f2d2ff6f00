// The plain way to write a registry: Express, with every agent in an array that each search filters and sorts.
// usage: node registry.mjs AGENTS.json
import { readFileSync } from "node:fs";
import express from "express";

const agents = JSON.parse(readFileSync(process.argv[2], "utf8"));

function search({ capability, price_max, protocol, reputation_min = 0, limit = 20 }) {
  const tags = capability?.toLowerCase().split(",") ?? [];
  const fits = (agent) =>
    tags.every((tag) => agent.capabilities.includes(tag)) &&
    (!protocol || agent.protocols.includes(protocol)) &&
    (!price_max || Number(agent.price) <= Number(price_max)) &&
    agent.reputation.score >= Number(reputation_min);

  return agents
    .filter(fits)
    .sort((a, b) => b.reputation.score - a.reputation.score)
    .slice(0, Number(limit));
}

const listener = express()
  .get("/registry/agents", (request, response) => response.json({ agents: search(request.query) }))
  .listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${listener.address().port}`));
