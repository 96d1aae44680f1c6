<counter-example type="0" id="1" desc="test">
<node><state id="1"><value variable="p">TRUE</value></state></node>
<node><state id="2"><value variable="q">TRUE</value></state></node>
<node><state id="3"><value variable="p">TRUE</value></state></node>
<node><state id="4"><value variable="p">TRUE</value><value variable="q">TRUE</value></state></node>
</counter-example>
