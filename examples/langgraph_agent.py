"""An assistant that remembers each user, and pauses while a reviewer settles a contradiction.

pip install ./clients/python langmem orjson
export TIEBREAK_URL=... TIEBREAK_API_KEY=...
python examples/langgraph_agent.py PROVIDER:MODEL ann "I have moved to York."
"""

import sys
from uuid import uuid4

from langchain.chat_models import init_chat_model
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command
from langmem import create_manage_memory_tool, create_search_memory_tool

from tiebreak_client import Tiebreak
from tiebreak_client.langgraph import NotStored, TiebreakStore


def build_agent(model, client):
    tools = [make(("memories", "{user}")) for make in (create_manage_memory_tool, create_search_memory_tool)]
    model = model.bind_tools(tools)
    graph = StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": model.invoke(state["messages"])})
    # The model is told when a reviewer rejects its memory.
    graph.add_node("tools", ToolNode(tools, handle_tool_errors=NotStored))
    graph.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge("tools", "model")
    return graph.compile(checkpointer=InMemorySaver(), store=TiebreakStore(client, on_held="interrupt"))


def chat(agent, client, user, message):
    config = {"configurable": {"thread_id": str(uuid4()), "user": user}}
    state = agent.invoke({"messages": message}, config)
    while interrupts := state.get("__interrupt__"):
        for held in (each.value for each in interrupts):
            print("Waiting for a reviewer:", held["review_url"], flush=True)
            client.memory(held["memory_id"], user_id=held["user_id"], wait=3600)
        state = agent.invoke(Command(resume={each.id: False for each in interrupts}), config)
    return state["messages"][-1].text


if __name__ == "__main__":
    model_name, user, message = sys.argv[1:]
    with Tiebreak(agent="assistant") as client:
        print(chat(build_agent(init_chat_model(model_name), client), client, user, message))
