class TestModule:
    def tests(self):
        return {"ripe": lambda fruit: fruit == "pear"}
