"""Calls every SOAP operation through zeep, and prints what it reads of each reply.

Arguments: a WSDL's file or URL, "strict" or "lax", and the address of /ws.
"""
import sys
from datetime import datetime

import zeep

wsdl, mode, address = sys.argv[1:]
transport = zeep.Transport()
transport.session.trust_env = False
client = zeep.Client(wsdl, transport=transport, settings=zeep.Settings(strict=mode == "strict"))
service = client.create_service("{http://xroad.vrk.fi/xroad-catalog-lister}ServicesPortSoap11", address)

member = dict(xRoadInstance="DEV", memberClass="GOV", memberCode="1234")
window = dict(startDateTime=datetime(2020, 1, 1), endDateTime=datetime(2022, 1, 1))
headers = dict(
    client=dict(member, objectType="MEMBER"),
    service=dict(member, objectType="SERVICE", subsystemCode="catalog", serviceCode="ListMembers"),
    userId="user", id="message-1", protocolVersion="4.0",
)
if mode == "strict":
    headers["issue"] = "none"


def call(operation, **params):
    reply = service[operation](_soapheaders=headers, **params)
    assert (reply.header.id, reply.header.client.memberCode) == ("message-1", "1234"), reply.header
    return reply.body


def names(reply):
    return reply.changed, len(reply.changedValueList.changedValue)


soap, rest = call("ListMembers", **window).memberList.member[0].subsystems.subsystem[0].services.service
print(soap.serviceCode, soap.serviceVersion, soap.wsdl.changed.isoformat(), rest.serviceVersion, rest.removed.year)
print(call("GetWsdl", externalId=soap.wsdl.externalId).wsdl)
print(call("GetOpenAPI", externalId=rest.openapi.externalId).openapi)
print(call("GetServiceType", subsystemCode="MANAGEMENT", serviceCode=soap.serviceCode, serviceVersion="v1", **member).type)
print(call("IsProvider", **member).provider)
print(call("GetErrors", **window).errorLogList.errorLog[0].message)
organization = call("GetOrganizations", businessCode="0181367-9").organizationList.organization[0]
address = organization.addresses.address[0]
print(address.streetAddresses.streetAddress[0].streets.street[0].value,
      address.postOfficeBoxAddresses.postOfficeBoxAddress[0].postOfficeBoxes.postOfficeBox[0].value,
      organization.phoneNumbers.phoneNumber[0].isFinnishServiceNumber)
print(*names(call("HasOrganizationChanged", guid=organization.guid, **window)))
company = call("GetCompanies", businessId="1710128-9").companyList.company[0]
print(company.name, company.registrationDate.isoformat(), company.registeredOffices.registeredOffice[0].ordering)
print(*names(call("HasCompanyChanged", businessId=company.businessId, **window)))
