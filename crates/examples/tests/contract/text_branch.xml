<?xml version="1.0"?>
<!-- Passes text through either branch of an If. -->
<net name="text_branch" version="11">
  <layers>
    <layer id="0" name="which" type="Parameter" version="opset1">
      <data shape="" element_type="boolean"/>
      <output><port id="0" precision="BOOL" names="which"></port></output>
    </layer>
    <layer id="1" name="texts" type="Parameter" version="opset1">
      <data shape="?" element_type="string"/>
      <output><port id="0" precision="STRING" names="texts"><dim>-1</dim></port></output>
    </layer>
    <layer id="2" name="branch" type="If" version="opset8">
      <input><port id="0" precision="BOOL"></port><port id="1" precision="STRING"><dim>-1</dim></port></input>
      <output><port id="2" precision="STRING"><dim>-1</dim></port></output>
      <then_port_map>
        <input external_port_id="1" internal_layer_id="0"/>
        <output external_port_id="0" internal_layer_id="1"/>
      </then_port_map>
      <then_body>
        <layers>
          <layer id="0" name="then_in" type="Parameter" version="opset1">
            <data shape="?" element_type="string"/>
            <output><port id="0" precision="STRING"><dim>-1</dim></port></output>
          </layer>
          <layer id="1" name="then_out" type="Result" version="opset1">
            <input><port id="0" precision="STRING"><dim>-1</dim></port></input>
          </layer>
        </layers>
        <edges><edge from-layer="0" from-port="0" to-layer="1" to-port="0"/></edges>
      </then_body>
      <else_port_map>
        <input external_port_id="1" internal_layer_id="0"/>
        <output external_port_id="0" internal_layer_id="1"/>
      </else_port_map>
      <else_body>
        <layers>
          <layer id="0" name="else_in" type="Parameter" version="opset1">
            <data shape="?" element_type="string"/>
            <output><port id="0" precision="STRING"><dim>-1</dim></port></output>
          </layer>
          <layer id="1" name="else_out" type="Result" version="opset1">
            <input><port id="0" precision="STRING"><dim>-1</dim></port></input>
          </layer>
        </layers>
        <edges><edge from-layer="0" from-port="0" to-layer="1" to-port="0"/></edges>
      </else_body>
    </layer>
    <layer id="3" name="out" type="Result" version="opset1">
      <input><port id="0" precision="STRING"><dim>-1</dim></port></input>
    </layer>
  </layers>
  <edges>
    <edge from-layer="0" from-port="0" to-layer="2" to-port="0"/>
    <edge from-layer="1" from-port="0" to-layer="2" to-port="1"/>
    <edge from-layer="2" from-port="2" to-layer="3" to-port="0"/>
  </edges>
</net>
